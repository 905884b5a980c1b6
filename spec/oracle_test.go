package spec_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

// oracle is the lock rules as they are worded: after every event it lists every
// edge, and looks for a cycle through every transaction.
type oracle struct {
	entries  []*entry
	killed   map[spec.Txn]bool
	victims  map[spec.Txn]bool
	lastWait map[spec.Txn]bool // whether the wait that ended last saw a cycle
	broken   map[string]bool
	counts   spec.Counts
}

type entry struct {
	spec.Event
	sawCycle bool
}

func (o *oracle) edges() (edges [][2]spec.Txn) {
	for i, w := range o.entries {
		for j, b := range o.entries {
			if w.Kind == spec.EventWait && (b.Kind == spec.EventGrant || j < i) && w.Node == b.Node && w.Lock == b.Lock &&
				w.Txn != b.Txn && w.Mode.Conflicts(b.Mode) && !o.killed[w.Txn] && !o.killed[b.Txn] {
				edges = append(edges, [2]spec.Txn{w.Txn, b.Txn})
			}
		}
	}
	return edges
}

func reaches(edges [][2]spec.Txn, from, to spec.Txn) bool {
	seen := []spec.Txn{from}
	for i := 0; i < len(seen); i++ {
		for _, e := range edges {
			if e[0] == seen[i] && e[1] == to {
				return true
			}
			if e[0] == seen[i] && !slices.Contains(seen, e[1]) {
				seen = append(seen, e[1])
			}
		}
	}
	return false
}

func (o *oracle) drop(match func(*entry) bool) {
	ended := map[spec.Txn]bool{}
	o.entries = slices.DeleteFunc(o.entries, func(x *entry) bool {
		if match(x) && x.Kind == spec.EventWait {
			ended[x.Txn] = ended[x.Txn] || x.sawCycle
			o.lastWait[x.Txn] = ended[x.Txn]
		}
		return match(x)
	})
}

func (o *oracle) observe(e spec.Event) {
	own := func(x *entry) bool { return x.Txn == e.Txn && x.Node == e.Node && (e.Lock == "" || x.Lock == e.Lock) }
	ownWait := func(x *entry) bool { return own(x) && x.Kind == spec.EventWait }
	repeated := slices.ContainsFunc(o.entries, func(x *entry) bool { return own(x) && x.Kind == e.Kind && x.Mode == e.Mode })
	switch e.Kind {
	case spec.EventWait:
		o.drop(func(x *entry) bool { return ownWait(x) && !repeated })
	case spec.EventGrant:
		o.drop(func(x *entry) bool { return ownWait(x) && spec.Covers(e.Mode, x.Mode) })
		if !repeated && slices.ContainsFunc(o.entries, func(x *entry) bool {
			return x.Kind == spec.EventGrant && x.Txn != e.Txn && x.Node == e.Node && x.Lock == e.Lock && e.Mode.Conflicts(x.Mode)
		}) {
			o.broken[fmt.Sprint(spec.MutualExclusion, e.Txn)] = true
		}
	case spec.EventCancel:
		o.drop(ownWait)
	case spec.EventRelease:
		o.drop(own)
	case spec.EventCrash:
		o.drop(func(x *entry) bool { return x.Node == e.Node })
	case spec.EventVictim:
		o.victim(e.Txn)
	case spec.EventDecide:
		o.killed[e.Txn] = true
	}
	if !repeated && (e.Kind == spec.EventWait || e.Kind == spec.EventGrant && e.Mode != spec.Insert) {
		o.entries = append(o.entries, &entry{Event: e})
	}
	o.lookForCycles(e.Kind == spec.EventEnd)
}

func (o *oracle) lookForCycles(atEnd bool) {
	edges := o.edges()
	for _, x := range o.entries {
		if reaches(edges, x.Txn, x.Txn) {
			x.sawCycle, o.counts.Deadlocks = true, 1
			if atEnd {
				o.broken[string(spec.MissedDeadlock)] = true
			}
		}
	}
}

func (o *oracle) victim(t spec.Txn) {
	if o.victims[t] {
		return
	}
	waiting, sawCycle := false, false
	for _, x := range o.entries {
		if x.Txn == t && x.Kind == spec.EventWait {
			waiting, sawCycle = true, sawCycle || x.sawCycle
		}
	}
	o.counts.Victims++
	switch {
	case reaches(o.edges(), t, t):
	case sawCycle || !waiting && o.lastWait[t]:
		o.counts.Stale++
	default:
		o.counts.Innocent++
		o.broken[fmt.Sprint(spec.FalseDeadlock, t)] = true
	}
	o.victims[t], o.killed[t] = true, true
}

func TestLockRulesAgainstOracle(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	c := spec.Checker{UniqueName: func(spec.Txn) bool { return true }}
	var total spec.Counts
	for range 4000 {
		o := oracle{killed: map[spec.Txn]bool{}, victims: map[spec.Txn]bool{}, lastWait: map[spec.Txn]bool{}, broken: map[string]bool{}}
		modes := eventtest.Pick(r, []spec.Mode{spec.X}, []spec.Mode{spec.S, spec.S, spec.X}, []spec.Mode{spec.S, spec.X, spec.IS, spec.IX}, []spec.Mode{spec.S, spec.X, spec.Gap, spec.SGap, spec.XGap, spec.Insert})
		txns, events := 2+r.IntN(9), make([]spec.Event, r.IntN(40))
		for i := range events {
			events[i] = eventtest.RandomLockEvent(r, txns, modes)
		}
		events = append(events, spec.Event{Kind: spec.EventEnd})
		c.Reset()
		for i, e := range events {
			o.observe(e)
			c.Observe(e, i+1)
		}
		if got, want := lockFindings(t, &c, o.edges()), fmt.Sprint(o.broken, o.counts); got != want {
			t.Fatalf("%q\n got %s\nwant %s", events, got, want)
		}
		total.Victims, total.Stale, total.Innocent = total.Victims+o.counts.Victims, total.Stale+o.counts.Stale, total.Innocent+o.counts.Innocent
	}
	if total.Stale < 50 || total.Innocent < 50 || total.Victims-total.Stale-total.Innocent < 50 {
		t.Errorf("some kind of victim is rare: %+v", total)
	}
}

// lockFindings also holds the checker's graph and cycles against the true edges.
func lockFindings(t *testing.T, c *spec.Checker, edges [][2]spec.Txn) string {
	t.Helper()
	broken := map[string]bool{}
	for _, v := range c.Violations() {
		if v.Rule == spec.StuckWait {
			continue
		}
		if v.Rule != spec.MissedDeadlock {
			broken[fmt.Sprint(v.Rule, v.Txn)] = true
			continue
		}
		broken[string(v.Rule)] = true
		for i, e := range v.Graph {
			if !slices.Contains(edges, [2]spec.Txn{e.Waiter, e.Blocker}) || e.Blocker != v.Graph[(i+1)%len(v.Graph)].Waiter {
				t.Errorf("%v is no cycle", v.Graph)
			}
		}
	}
	graph := c.Graph()
	for _, e := range graph {
		if len(graph) != len(edges) || !slices.Contains(edges, [2]spec.Txn{e.Waiter, e.Blocker}) || e.OnCycle != reaches(edges, e.Blocker, e.Waiter) {
			t.Errorf("graph %v, want %v", graph, edges)
		}
	}
	counts := c.Counts()
	return fmt.Sprint(broken, spec.Counts{Deadlocks: min(counts.Deadlocks, 1), Victims: counts.Victims, Stale: counts.Stale, Innocent: counts.Innocent})
}
