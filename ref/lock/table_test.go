package lock_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

// judged is a table whose history goes to the checker.
type judged struct {
	*lock.Table
	checker spec.Checker
	lines   int
}

func newJudged(options lock.Options) *judged { return &judged{Table: lock.NewTable("db", options)} }

func (j *judged) Emit(event spec.Event) {
	j.lines++
	j.checker.Observe(event, j.lines)
}

func (j *judged) ask(txn spec.Txn, name spec.Lock, mode spec.Mode) lock.Changes {
	return j.Acquire(txn, name, mode, j)
}

func (j *judged) brokenRules() []spec.Rule {
	j.Emit(spec.Event{Kind: spec.EventEnd})
	var rules []spec.Rule
	for _, violation := range j.checker.Violations() {
		rules = append(rules, violation.Rule)
	}
	return rules
}

func granted(changes lock.Changes) []spec.Txn {
	var txns []spec.Txn
	for _, request := range changes.Granted {
		txns = append(txns, request.Txn)
	}
	return txns
}

func want[T comparable](t *testing.T, what string, got []T, wanted ...T) {
	t.Helper()
	if !slices.Equal(got, wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func TestModesConflictAsInInnoDB(t *testing.T) {
	for _, matrix := range []struct {
		modes []spec.Mode
		// A row is a request, a column what another holds, and W a wait.
		waits []string
	}{
		{[]spec.Mode{spec.IS, spec.IX, spec.S, spec.X}, []string{"...W", "..WW", ".W.W", "WWWW"}},
		{
			[]spec.Mode{spec.S, spec.X, spec.Gap, spec.SGap, spec.XGap, spec.Insert},
			[]string{".W..W.", "WW.WW.", "......", ".W..W.", "WW.WW.", "..WWW."},
		},
	} {
		for row, wanted := range matrix.modes {
			for column, held := range matrix.modes {
				table := newJudged(lock.Options{})
				table.ask("A", "x", held)
				if waits := len(table.ask("B", "x", wanted).Granted) == 0; waits != (matrix.waits[row][column] == 'W') {
					t.Errorf("%s after %s: waits is %t", wanted, held, waits)
				}
			}
		}
	}
}

func TestReadersWaitBehindAQueuedWriter(t *testing.T) {
	table := newJudged(lock.Options{})
	table.ask("A", "x", spec.S)
	table.ask("W", "x", spec.X)
	table.ask("B", "x", spec.S)
	table.ask("C", "x", spec.S)
	want(t, "holders in W's way", table.BlockingHolders("W"), "A")
	want(t, "holders in C's way", table.BlockingHolders("C"))
	want(t, "waiters in C's way", table.BlockingWaiters("C"), "W")
	want(t, "woken by the cancel", granted(table.Cancel("W", table)), "B", "C")
}

func TestAnUpgradeWaitsForOtherReadersOnly(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	table.ask("A", "x", spec.S)
	table.ask("B", "x", spec.S)
	want(t, "granted beside a reader", granted(table.ask("A", "x", spec.X)))
	want(t, "granted alone", granted(table.Release("B", table)), "A")
	want(t, "holders", table.Holders("x"), lock.Request{Txn: "A", Lock: "x", Mode: spec.X})
}

func TestAskingAgainKeepsThePlaceAndAskingElsewhereGivesItUp(t *testing.T) {
	table := newJudged(lock.Options{})
	for _, txn := range []spec.Txn{"A", "B", "C", "D", "C"} {
		table.ask(txn, "x", spec.X)
	}
	table.ask("B", "y", spec.X)
	want(t, "next in turn", granted(table.Release("A", table)), "C")
}

func TestTheVictimIsTheLightestOrElseTheCloser(t *testing.T) {
	for victim, weights := range map[spec.Txn]map[spec.Txn]int{
		"A": {"A": 1, "B": 2, "C": 2},
		"B": {"A": 2, "B": 1, "C": 2},
		"C": {"A": 1, "B": 1, "C": 1},
	} {
		table := newJudged(lock.Options{Detect: true, Weight: func(txn spec.Txn) int { return weights[txn] }})
		table.ask("A", "a", spec.X)
		table.ask("B", "b", spec.X)
		table.ask("C", "c", spec.X)
		table.ask("A", "b", spec.X)
		table.ask("B", "c", spec.X)
		want(t, fmt.Sprint("victims at weights ", weights), table.ask("C", "a", spec.X).Victims, victim)
	}
}

func TestABystanderInTheQueueIsSpared(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	table.ask("A", "a", spec.X)
	table.ask("B", "b", spec.X)
	table.ask("weightless", "a", spec.X)
	table.ask("A", "b", spec.X)
	want(t, "victims", table.ask("B", "a", spec.X).Victims, "B")
}

func TestOneWaitCanCloseSeveralCycles(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	table.ask("W", "a", spec.X)
	table.ask("W", "b", spec.X)
	for _, reader := range []spec.Txn{"A", "B"} {
		table.ask(reader, "x", spec.S)
		table.ask(reader, "a", spec.S)
	}
	want(t, "victims", table.ask("W", "x", spec.X).Victims, "A", "B")
	// The victims have yet to release their locks.
	want(t, "broken rules", table.brokenRules(), spec.StuckWait)
}

func TestACycleThatTheSearchCannotSeeIsMissed(t *testing.T) {
	for name, options := range map[string]lock.Options{
		"detection off": {},
		"unseen lock":   {Detect: true, Unseen: func(name spec.Lock) bool { return name == "a" }},
	} {
		table := newJudged(options)
		table.ask("A", "a", spec.X)
		table.ask("B", "b", spec.X)
		table.ask("B", "a", spec.X)
		table.ask("A", "b", spec.X)
		want(t, name, table.brokenRules(), spec.MissedDeadlock)
	}
}

func TestTheLegacyLimitKillsTheEndOfAChainOf201(t *testing.T) {
	table := newJudged(lock.Options{Detect: true, Limits: lock.LegacyLimits()})
	txns, locks := names[spec.Txn](202), names[spec.Lock](202)
	table.ask(txns[0], locks[0], spec.X)
	var victims []spec.Txn
	for i := 1; i < len(txns); i++ {
		table.ask(txns[i], locks[i], spec.X)
		victims = append(victims, table.ask(txns[i], locks[i-1], spec.X).Victims...)
	}
	want(t, "victims", victims, txns[201])
	want(t, "broken rules", table.brokenRules(), spec.FalseDeadlock)
}

func TestTheLimitOnLocksCountsThoseOfTheBlockers(t *testing.T) {
	for held, victims := range map[int][]spec.Txn{50: nil, 51: {"B"}} {
		table := newJudged(lock.Options{Detect: true, Limits: lock.Limits{Locks: 50}})
		table.ask("B", "own", spec.X)
		for _, name := range names[spec.Lock](held) {
			table.ask("A", name, spec.X)
		}
		want(t, "victims", table.ask("B", "0", spec.X).Victims, victims...)
	}
}

func TestALongCycleThroughAHotLockIsFound(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	txns, locks := names[spec.Txn](300), names[spec.Lock](300)
	for i, txn := range txns {
		table.ask(txn, locks[i], spec.X)
	}
	for _, txn := range txns {
		table.ask("idle"+txn, locks[150], spec.X)
	}
	var victims []spec.Txn
	for i, txn := range txns {
		victims = append(victims, table.ask(txn, locks[(i+1)%len(locks)], spec.X).Victims...)
	}
	want(t, "victims", victims, txns[299])
}

func TestRemovingARecordTurnsItsClaimsIntoGapLocks(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	table.ask("owner", "7", spec.X)
	table.ask("gap", "7", spec.Gap)
	table.ask("reader", "7", spec.S)
	table.ask("inserter", "7", spec.Insert)
	changes := table.Remove("owner", "7", "9", table)
	want(t, "heirs", granted(changes), "gap", "reader")
	want(t, "to retry", changes.Retry, "reader", "inserter")
	want(t, "locks", table.Locks(), "9")
}

func TestAnInheritedGapCanCloseACycle(t *testing.T) {
	table := newJudged(lock.Options{Detect: true})
	table.ask("owner", "7", spec.X)
	table.ask("idle", "9", spec.Gap)
	table.ask("A", "7", spec.Gap)
	table.ask("B", "b", spec.X)
	table.ask("B", "9", spec.Insert)
	table.ask("A", "b", spec.X)
	want(t, "victims", table.Remove("owner", "7", "9", table).Victims, "A")
	want(t, "broken rules", table.brokenRules())
}

func TestEventsNameTheNodeAndTheRequest(t *testing.T) {
	var events recording
	table := lock.NewTable("K", lock.Options{})
	table.Acquire("A", "x", spec.X, &events)
	table.Acquire("A", "x", spec.S, &events)
	table.Cancel("A", &events)
	table.Release("stranger", &events)
	table.Release("A", &events)
	wanted := recording{
		{Kind: spec.EventGrant, Node: "K", Txn: "A", Lock: "x", Mode: spec.X},
		{Kind: spec.EventRelease, Node: "K", Txn: "A"},
	}
	if diff := cmp.Diff(wanted, events); diff != "" {
		t.Error(diff)
	}
}

type recording []spec.Event

func (r *recording) Emit(event spec.Event) { *r = append(*r, event) }

func names[Name ~string](n int) []Name {
	all := make([]Name, n)
	for i := range all {
		all[i] = Name(fmt.Sprint(i))
	}
	return all
}
