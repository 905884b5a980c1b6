package spec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

func TestMutualExclusion(t *testing.T) {
	const held = "A grant t x X;"
	checkExamples(t, []example{
		{"names are local to a node", held + "B grant u x X", "valid"},
		{"an upgrade alone", "A grant t x S; A wait t x X; A grant t x X; end", "valid"},
		{"intentions", "A grant t x IX; A grant u x IS; A grant v x IX; A grant w x S", "mutual-exclusion [3 4]"},
		{"cancel keeps what is held", held + "A cancel t x; A grant u x S", "mutual-exclusion [1 3]"},
		{"release on another node", held + "B release t; A grant u x S", "mutual-exclusion [1 3]"},
		{"a crash drops it", held + "A crash; A recover; A grant u x X", "valid"},
		{"a recover implies a crash", held + "A recover; A grant u x X", "valid"},
		{"a prepared branch keeps it", held + "A vote t yes; A crash; A recover; A grant u x X", "mutual-exclusion [1 5]"},
		{"prepared unrecorded", held + "A crash; A crash; A recover [t]; A grant u x X", "mutual-exclusion [1 5]"},
		{"finished unrecorded", held + "A vote t yes; A crash; A recover []; A grant u x X", "valid"},
		{"retaken in recovery", held + "A vote t yes; A crash; A grant t x X; A recover [t]; A release t; A grant u x X", "valid"},
		{"gaps are shared", "A grant t x gap; A grant u x X+gap; A grant v x gap", "valid"},
		{"an insert into a locked gap", "A grant t x insert; A grant u x gap; A grant t x insert", "mutual-exclusion [2 3]"},
	})
}

// Only the recover shows that t was prepared, and so held its lock all along.
func TestLocksUsedBetweenCrashAndRecover(t *testing.T) {
	const down = "A grant t x X; A crash;"
	checkExamples(t, []example{
		{"another lock", down + "A grant v y X; A recover [t]; A grant u x X", "mutual-exclusion [1 5]"},
		{"a second crash", down + "A grant v y X; A crash; A recover [t]; A grant u x X", "mutual-exclusion [1 6]"},
		{"given to another", down + "A grant u x X; A recover [t]", "mutual-exclusion [1 3 4]"},
		{"given and given back", down + "A grant u x S; A release u; A recover [t]", "mutual-exclusion [1 3 5]"},
		{"given before the release", down + "A grant u x X; A release t; A recover [t]", "mutual-exclusion [1 3 5]"},
		{"another lock released", down + "A release t y; A cancel t x; A recover [t]; A grant u x X", "mutual-exclusion [1 6]"},
		{"a cycle through it", "B grant u y X; B wait t y X;" + down + "A wait u x X; A recover [t]; A finish t abort; end", "missed-deadlock [1 2 3 5 8], stuck-wait [3 5 7 8]"},
		{"a recover for each role", down + "A recover; A recover [t]; A grant u x X", "mutual-exclusion [1 5]"},
		{"at work with no list", down + "A recover; A grant u x X; A release u; A vote t yes; A recover [t]", "valid"},
		{"it was not prepared", down + "A grant u x X; A recover []", "valid"},
		{"the node does not say", down + "A grant u x X; A recover", "valid"},
		{"retaken", down + "A grant t x X; A recover [t]", "valid"},
		{"released", down + "A release t x; A grant u x X; A recover [t]", "valid"},
		{"all released", down + "A release t; A recover [t]; A grant u x X", "valid"},
		{"shared", "A grant t x S; A crash; A grant u x S; A recover [t]", "valid"},
		{"lost in an earlier crash", down + "A grant v y X; A recover []; A vote t yes; A recover [t]; A grant u x X", "valid"},
	})
}

// A history that leaves a yes out must be judged as the one that has it.
func TestUnrecordedPrepareKeepsTheSameLocks(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	verdicts := map[spec.Verdict]int{}
	someLocks := func() (events []spec.Event) {
		for range r.IntN(5) {
			e := eventtest.RandomLockEvent(r, 3, []spec.Mode{spec.S, spec.S, spec.X, spec.Gap, spec.Insert})
			if e.Node = "A"; e.Kind != spec.EventVictim {
				events = append(events, e)
			}
		}
		return events
	}
	for range 5000 {
		before := slices.DeleteFunc(someLocks(), func(e spec.Event) bool { return e.Kind == spec.EventCrash })
		before = append(eventtest.History("A grant t0 x S"), before...)
		after := slices.Concat(eventtest.History("A crash"), someLocks(), eventtest.History("A recover [t0]"), someLocks())
		want := spec.Check(slices.Concat(before, eventtest.History("A vote t0 yes"), after)).Verdict()
		if got := spec.Check(slices.Concat(before, after)).Verdict(); got != want {
			t.Fatalf("%q, then %q: %v, but %v with the vote between", before, after, got, want)
		}
		verdicts[want]++
	}
	if verdicts[spec.Valid] < 500 || verdicts[spec.Invalid] < 500 {
		t.Errorf("a verdict is rare: %v", verdicts)
	}
}

func TestFalseAndMissedDeadlock(t *testing.T) {
	const cycle = "A grant t x X; B grant u y X; B wait t y X; A wait u x X;"
	checkExamples(t, []example{
		{"never waited", "A victim t", "false-deadlock [1]"},
		{"a lone upgrade is no cycle", "A grant t x S; A wait t x X; A victim t", "false-deadlock [2 3]"},
		{"both killed: the second is stale", cycle + "A victim u; B victim t; end", "valid"},
		{"cancelled first", cycle + "A cancel u x; A victim u", "valid"},
		{"the cycle was in an earlier wait", cycle + "A cancel u x; B cancel t y; A wait u x X; A victim u", "false-deadlock [1 7 8]"},
		{"a retried wait is the same wait", cycle + "B cancel t y; A wait u x X; A victim u", "valid"},
		{"the cycle had a dead edge", "A grant t x X; B grant u y X; B wait t y X; tc decide t abort; A wait u x X; A victim u", "false-deadlock [5 6]"},
		{"a grant closes it", "B grant u y X; A wait u x X; B wait t y X; A grant t x X; end", "missed-deadlock [1 2 3 4 5]"},
		{"two upgrades", "A grant t x S; A grant u x S; A wait t x X; A wait u x X; end", "missed-deadlock [2 3 4 5]"},
		{"a crash ends it", cycle + "A crash; end", "valid"},
		{"no end, no promise", cycle, "valid"},
	})
}
