package inspect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// vertex names the session's place in the wait-for graph: its global transaction, or
// the session alone if it could not be placed.
func (s *Session) vertex() spec.Txn {
	if s.Transaction != "" {
		return spec.Txn("transaction " + s.Transaction)
	}
	return spec.Txn("session " + s.key())
}

// requestKey is equal in two readings only if the same request waits for the same transaction.
type requestKey struct{ waiter, request, blocker string }

// waitKey adds the global transactions in which the two sessions were placed.
type waitKey struct {
	requestKey
	from, to spec.Txn
}

func (w *Wait) key() waitKey {
	key := waitKey{waiter: w.Waiter.key(), request: w.request, from: w.Waiter.vertex()}
	if w.Blocker != nil {
		key.blocker, key.to = w.Blocker.key(), w.Blocker.vertex()
	}
	return key
}

func (w *Wait) canBeConfirmed() bool {
	return w.Blocker != nil && w.Waiter.incarnation != "" && w.Blocker.incarnation != ""
}

// confirmedCycles gives the first reading to the detector of ref/central, and answers its
// questions from the second. Each cycle starts with the wait of its victim, the youngest
// transaction, and ending all the victims would leave no cycle.
func confirmedCycles(first, second *reading) (cycles [][]*Wait) {
	d := newDetection(first, second)
	detector := central.NewDetector("inspect")
	detector.Recover(nil, d)
	for _, site := range slices.Sorted(maps.Keys(d.reported)) {
		d.inbox = append(d.inbox, message{site, central.Report{Stamp: central.Stamp{Number: 1}, Edges: d.reported[site]}})
	}
	for ; len(d.inbox) > 0; d.inbox = d.inbox[1:] {
		detector.Receive(d.inbox[0].from, d.inbox[0].body, d)
	}
	for _, check := range detector.Status().Checks {
		if slices.Contains(check.Confirmed, false) {
			continue
		}
		var cycle []*Wait
		for _, edge := range check.Cycle {
			cycle = append(cycle, d.lasting[edge])
		}
		cycles = append(cycles, cycle)
	}
	return cycles
}

// detection answers the detector on behalf of the servers. It is the detector's
// locking.Effects, of which only Send does anything.
type detection struct {
	// reported has the edges of the first reading, by server.
	reported map[spec.Node][]locking.Edge
	// lasting has those that the second reading shows too, as it shows them.
	lasting map[locking.Edge]*Wait
	// corrected marks the servers that have sent their second report.
	corrected map[spec.Node]bool
	inbox     []message
}

type message struct {
	from spec.Node
	body locking.Message
}

func newDetection(first, second *reading) *detection {
	d := &detection{reported: map[spec.Node][]locking.Edge{}, lasting: map[locking.Edge]*Wait{}, corrected: map[spec.Node]bool{}}
	again := map[waitKey]*Wait{}
	for _, w := range second.waits {
		again[w.key()] = w
	}
	ages := transactionAges(first.sessions)
	request := func(s *Session, number int) locking.Request {
		// To the detector, a lower age means an earlier start.
		txn := locking.Txn{Name: s.vertex(), Age: locking.Age(-time.Duration(ages[s.vertex()]).Milliseconds())}
		return locking.Request{Txn: txn, Number: number, Site: spec.Node(s.Server)}
	}
	// The detector follows edges in order, so a cycle leads through holders where it can.
	for _, queued := range []bool{false, true} {
		for i, w := range first.waits {
			if w.Queued != queued || !w.canBeConfirmed() {
				continue
			}
			edge := locking.Edge{Waiter: request(w.Waiter, i+1), Blocker: request(w.Blocker, 0)}
			d.reported[edge.Waiter.Site] = append(d.reported[edge.Waiter.Site], edge)
			if later := again[w.key()]; later != nil {
				d.lasting[edge] = later
			}
		}
	}
	return d
}

// transactionAges gives each vertex the age of its oldest session.
func transactionAges(sessions []*Session) map[spec.Txn]Age {
	ages := map[spec.Txn]Age{}
	for _, s := range sessions {
		if age, seen := ages[s.vertex()]; !seen || cmp.Less(age, s.Age) {
			ages[s.vertex()] = s.Age
		}
	}
	return ages
}

func (d *detection) Send(to spec.Node, body locking.Message) {
	switch m := body.(type) {
	case central.ConfirmWait:
		// There is no coordinator to ask. The edge's confirmation covers the wait as well.
		d.inbox = append(d.inbox, message{to, central.Confirmed{Check: m.Check, Part: m.Part}})
	case central.ConfirmEdge:
		if d.lasting[m.Edge] != nil {
			d.inbox = append(d.inbox, message{to, central.Confirmed{Check: m.Check, Part: m.Part}})
		} else if !d.corrected[to] {
			// The new report clears the phantom, which may be hiding a real cycle.
			d.corrected[to] = true
			edges := slices.DeleteFunc(slices.Clone(d.reported[to]), func(e locking.Edge) bool { return d.lasting[e] == nil })
			d.inbox = append(d.inbox, message{to, central.Report{Stamp: central.Stamp{Number: 2}, Edges: edges}})
		}
	}
}

func (*detection) Force(locking.Started)                 {}
func (*detection) Append(locking.Started)                {}
func (*detection) SetTimer(locking.Timer, time.Duration) {}
func (*detection) CancelTimer(locking.Timer)             {}
func (*detection) Emit(spec.Event)                       {}
