package model

import (
	"reflect"
	"runtime"
	"strconv"
	"testing"

	"github.com/lockstep/lockstep/spec"
)

func TestOnlyPlainBytesAreHashedAsBytes(t *testing.T) {
	type (
		packed struct{ A, B [2]uint16 }
		padded struct {
			A uint32
			B bool
		}
		blank struct{ A, _ uint32 }
	)
	for kind, want := range map[reflect.Type]layout{
		reflect.TypeFor[packed]():              {pointerFree: true, dense: true},
		reflect.TypeFor[[3]padded]():           {pointerFree: true},
		reflect.TypeFor[blank]():               {pointerFree: true},
		reflect.TypeFor[float64]():             {},
		reflect.TypeFor[struct{ S string }]():  {},
		reflect.TypeFor[struct{ P [1]*int }](): {},
	} {
		if got := layoutOf(kind); got != want {
			t.Errorf("%v: got %+v, want %+v", kind, got, want)
		}
	}
}

func TestStatesWithTheSameHashStayApart(t *testing.T) {
	s := newStore[int](0)
	const hash, count = 1<<32 - 1, 10 // They wrap round the end of the table.
	for state := 1; state <= count; state++ {
		if id, slot := s.find(&state, hash); id != 0 || !s.claim(slot, &state, hash, stateID(state), 0) {
			t.Fatalf("state %d was taken for %d", state, id)
		}
	}
	if err := s.grow(); err != nil {
		t.Fatal(err)
	}
	for state := 1; state <= count; state++ {
		lookUpBatch := []lookup{{hash: hash}}
		s.lookUpBatch([]edge[int]{{to: state}}, lookUpBatch)
		if id, _ := s.find(&state, hash); id != stateID(state) || lookUpBatch[0].id != 0 && lookUpBatch[0].id != id {
			t.Errorf("state %d: found %d, guessed %d", state, id, lookUpBatch[0].id)
		}
	}
}

// There are enough that a store of plain values would have left the heap.
func TestStatesWithPointersSurviveCollections(t *testing.T) {
	const states = 200_000
	m := &Model[string]{Actions: []string{"Grow"}, Init: []string{"1"}, Next: func(s string, out *Successors[string]) {
		n, err := strconv.Atoi(s)
		if err != nil {
			panic(err)
		}
		if n%20_000 == 0 {
			runtime.GC()
		}
		for _, next := range []int{2 * n, 2*n + 1, n/2 + 1} {
			out.Add(Step{}, strconv.Itoa(min(next, states)))
		}
	}}
	if got := mustExplore(t, m, Options{}, spec.Valid).States; got != states {
		t.Errorf("%d states, want %d", got, states)
	}
}
