// Package central finds deadlocks across nodes by merging the wait-for edges
// that each site reports to one detector.
//
// Reports are of different moments, so their union can hold a cycle that never
// existed. [Plain] believes it. [Detector] first has each edge and each
// transaction on the cycle confirmed, and is the one to use. Either is a node of
// its own; [Reporting] is their share of the homes and sites of package locking.
// Anything else that speaks these messages can feed them too.
package central

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/ref/locking"
)

// Stamp numbers the reports of a site, or the checks of a detector. It is never
// used twice, even after a crash.
type Stamp struct {
	Epoch  locking.Epoch
	Number int
}

// After reports whether s was given out later than other.
func (s Stamp) After(other Stamp) bool {
	return cmp.Or(cmp.Compare(s.Epoch, other.Epoch), cmp.Compare(s.Number, other.Number)) > 0
}

func (s Stamp) String() string { return fmt.Sprintf("%d.%d", s.Epoch, s.Number) }

// Report has all the edges of its sender, which is the Site of their waiters.
// A site sends one from time to time while anything waits there. A later report
// with other edges has a higher stamp.
type Report struct {
	Stamp Stamp
	Edges []locking.Edge
}

// ConfirmEdge asks a site whether it still has an edge. The site looks afresh,
// and answers with Confirmed or else with a Report.
type ConfirmEdge struct {
	Check Stamp
	// Part is chosen by the asker, and is sent back in the answer.
	Part int
	Edge locking.Edge
}

// ConfirmWait asks a home whether its transaction is still in a wait, and so has
// not been aborted. The answer is Confirmed, or silence.
type ConfirmWait struct {
	Check Stamp
	// Part is chosen by the asker, and is sent back in the answer.
	Part int
	Wait locking.Request
}

// Confirmed answers yes.
type Confirmed struct {
	Check Stamp
	Part  int
}

// Kill tells a home to abort a transaction, if it is still in this wait.
type Kill struct{ Wait locking.Request }

// Abort is the plain detector's kill, which names no wait.
type Abort struct{ Txn locking.Txn }

func (m Report) String() string      { return fmt.Sprintf("REPORT %v %v", m.Stamp, m.Edges) }
func (m ConfirmEdge) String() string { return fmt.Sprintf("CONFIRM %v/%d %v", m.Check, m.Part, m.Edge) }
func (m ConfirmWait) String() string { return fmt.Sprintf("CONFIRM %v/%d %v", m.Check, m.Part, m.Wait) }
func (m Confirmed) String() string   { return fmt.Sprintf("CONFIRMED %v/%d", m.Check, m.Part) }
func (m Kill) String() string        { return fmt.Sprintf("KILL %v", m.Wait) }
func (m Abort) String() string       { return fmt.Sprintf("ABORT %v", m.Txn) }

// ForSite reports that the message goes to a site, not a home.
func (ConfirmEdge) ForSite() bool { return true }
