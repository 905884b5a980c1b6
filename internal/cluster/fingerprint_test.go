package cluster

import (
	"fmt"
	"testing"
	"time"
)

type sample struct {
	flag    bool
	number  int
	ratio   float64
	a, b    string
	lists   [][]uint8
	table   map[string]*sample
	next    *sample
	dynamic fmt.Stringer
	hook    func()
	cache   int `explore:"-"`
}

func TestEveryDifferenceShowsInTheFingerprint(t *testing.T) {
	ring, shared := &sample{}, &sample{}
	ring.next = ring
	seen := map[string]int{}
	for i, s := range []sample{
		{}, {flag: true}, {number: -1}, {ratio: 0.5}, {a: "xy"}, {a: "x", b: "y"},
		{lists: [][]uint8{{1}, {}}}, {lists: [][]uint8{{}, {1}}},
		{table: map[string]*sample{"x": nil}}, {table: map[string]*sample{"y": nil}},
		{table: map[string]*sample{"x": {}}, next: &sample{}}, {table: map[string]*sample{"x": shared}, next: shared},
		{next: &sample{}}, {next: ring}, {dynamic: time.Month(1)}, {dynamic: time.Weekday(1)},
	} {
		key := fingerprint(&s)
		if other, ok := seen[key]; ok {
			t.Errorf("samples %d and %d are taken for one", other, i)
		}
		seen[key] = i
	}
}

func TestAddressesMapOrderAndTaggedFieldsDoNotShow(t *testing.T) {
	build := func(cache int) string {
		s := sample{table: map[string]*sample{}, cache: cache}
		for i := range 20 {
			s.table[fmt.Sprint(i)] = &sample{number: i}
		}
		return fingerprint(&s)
	}
	if build(1) != build(2) {
		t.Error("equal states have different fingerprints")
	}
}

func TestAClosureIsRefusedSinceItMayHideState(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	fingerprint(&sample{hook: func() {}})
}
