package lock

import (
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func explore(t *testing.T, c ModelOptions) model.Result {
	t.Helper()
	m, err := NewModel(c)
	if err != nil {
		t.Fatal(err)
	}
	result, err := m.Explore(t.Context(), model.Options{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestThreeTransactionsOnTwoLocks(t *testing.T) {
	result := explore(t, ModelOptions{Transactions: 3, Locks: 2, Detect: true})
	if result.Verdict != spec.Valid || result.States != 5512 {
		t.Errorf("%v in %d states, want valid in 5512: %+v", result.Verdict, result.States, result.Violation)
	}
}

func TestWithoutDetectionADeadlockIsMissed(t *testing.T) {
	if v := explore(t, ModelOptions{Transactions: 2, Locks: 1}).Violation; v == nil || v.Property != "NoMissedDeadlock" {
		t.Errorf("violation %+v, want NoMissedDeadlock", v)
	}
}

func TestWithoutDetectionAWaitNeverEnds(t *testing.T) {
	m, err := NewModel(ModelOptions{Transactions: 2, Locks: 1})
	if err != nil {
		t.Fatal(err)
	}
	only, _ := m.(*model.Model[state]).Only([]string{"EveryWaitEnds"})
	if result, err := only.Explore(t.Context(), model.Options{}); err != nil || result.Verdict != spec.Invalid {
		t.Errorf("got %v, %v; want invalid", result.Verdict, err)
	}
}

func TestSizesAreBounded(t *testing.T) {
	for _, c := range []ModelOptions{{1, 1, true}, {MaxTransactions + 1, 1, true}, {2, 0, true}, {2, MaxLocks + 1, true}} {
		if _, err := NewModel(c); err == nil {
			t.Errorf("%+v is accepted", c)
		}
	}
}

func TestEachPropertyCanFail(t *testing.T) {
	var (
		reader  = transaction{held: [MaxLocks]spec.Mode{spec.S}}
		writer  = transaction{held: [MaxLocks]spec.Mode{spec.X}}
		waiting = transaction{wants: spec.X}
		c       = ModelOptions{Transactions: 3, Locks: 1, Detect: true}
	)
	for property, holds := range map[string]bool{
		"MutualExclusion":      state{reader, writer}.mutualExclusion(),
		"NoNeedlessWait":       state{waiting}.noNeedlessWait(),
		"NoFalseDeadlock":      c.noFalseDeadlock(state{writer}, state{writer, {victim: true}}),
		"FirstComeFirstServed": firstComeFirstServed(state{reader, waiting}, state{reader, waiting, reader}),
	} {
		if holds {
			t.Errorf("%s holds of what breaks it", property)
		}
	}
}
