package lock_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// The explorer covers a few transactions in S and X. These runs have every mode,
// and graphs large enough to exhaust the first budgets of a search.
func TestRandomInputsLeaveNoCycleNoNeedlessWaitAndNoTrace(t *testing.T) {
	families := [][]spec.Mode{
		{spec.IS, spec.IX, spec.S, spec.X},
		{spec.S, spec.X, spec.Gap, spec.SGap, spec.XGap, spec.Insert},
	}
	deaths := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := newJudged(lock.Options{Detect: true})
		txns, locks, modes := names[spec.Txn](3+random.IntN(30)), names[spec.Lock](2+random.IntN(8)), families[seed%2]
		retire := func(txn spec.Txn) {
			table.Release(txn, table)
			txns[slices.Index(txns, txn)] += "'"
		}
		for range 300 {
			var changes lock.Changes
			txn, l := txns[random.IntN(len(txns))], random.IntN(len(locks))
			switch choice := random.IntN(20); {
			case choice == 0:
				retire(txn)
			case choice == 1:
				table.Cancel(txn, table)
			case choice == 2 && seed%2 == 1:
				changes = table.Remove(txn, locks[l], locks[(l+1)%len(locks)], table)
			default:
				changes = table.ask(txn, locks[l], modes[random.IntN(len(modes))])
			}
			for _, victim := range changes.Victims {
				deaths++
				retire(victim)
			}
			checkWaits(t, seed, table, txns)
		}
		for _, txn := range txns {
			table.Release(txn, table)
		}
		want(t, "broken rules", table.brokenRules())
		if !reflect.DeepEqual(table.Table, lock.NewTable("db", lock.Options{Detect: true})) {
			t.Fatalf("seed %d: an emptied table differs from a new one", seed)
		}
	}
	if deaths < 100 {
		t.Errorf("only %d victims", deaths)
	}
}

// checkWaits holds the table's blockers against the checker's graph.
func checkWaits(t *testing.T, seed uint64, table *judged, txns []spec.Txn) {
	t.Helper()
	blockers := map[spec.Txn][]spec.Txn{}
	for _, edge := range table.checker.Graph() {
		if edge.OnCycle {
			t.Fatalf("seed %d: %s is left on a cycle", seed, edge.Waiter)
		}
		blockers[edge.Waiter] = append(blockers[edge.Waiter], edge.Blocker)
	}
	set := func(txns []spec.Txn) []spec.Txn { return slices.Compact(slices.Sorted(slices.Values(txns))) }
	for _, txn := range txns {
		got := set(append(table.BlockingHolders(txn), table.BlockingWaiters(txn)...))
		if _, waits := table.Waiting(txn); waits != (len(got) > 0) || !slices.Equal(got, set(blockers[txn])) {
			t.Fatalf("seed %d: %s waits (%t) for %v, and by the history for %v", seed, txn, waits, got, blockers[txn])
		}
	}
}
