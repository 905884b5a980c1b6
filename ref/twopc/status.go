package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Status is what a coordinator knows of one transaction.
type Status struct {
	// Phase is Collecting, Committed, or Forgotten if there is no record.
	Phase Phase
	// Yes are the participants known to have voted yes.
	Yes []spec.Node
	// Awaited are those whose vote, or after a commit whose acknowledgement, is due.
	Awaited []spec.Node
}

// Status says where a transaction stands.
func (c *Coordinator[W]) Status(txn spec.Txn) Status {
	t := c.txns[txn]
	if t == nil {
		return Status{Phase: Forgotten}
	}
	return Status{Phase: t.Phase, Yes: slices.Clone(t.Participants), Awaited: slices.Clone(t.awaited)}
}

// Serial is that of the transaction begun last, with a count of 0 before the
// first of an epoch.
func (c *Coordinator[W]) Serial() Serial { return c.serial }

// Pending counts the transactions that are undecided or unacknowledged.
func (c *Coordinator[W]) Pending() int { return len(c.txns) }

// Checkpoint returns the few records that can replace the whole log.
func (c *Coordinator[W]) Checkpoint() []Record[W] {
	records := []Record[W]{{Phase: Started, Serial: Serial{Epoch: c.serial.Epoch}}}
	for _, txn := range inOrder(c.txns) {
		if t := c.txns[txn]; t.Phase == Committed {
			records = append(records, t.Record)
		}
	}
	return records
}

// Phase says where a transaction stands. It errs towards Forgotten, which is
// always safe, and never towards NotVoted, which would let a peer abort.
func (p *Participant[W]) Phase(id ID) Phase {
	if branch := p.branches[id.Txn]; branch != nil {
		return branch.Phase
	}
	if id.Serial.After(p.horizon[id.Coordinator]) {
		return NotVoted
	}
	return Forgotten
}

// Checkpoint returns the few records that can replace the whole log, once the
// resource's committed state is saved with them: Recover will redo none of it.
func (p *Participant[W]) Checkpoint() []Record[W] {
	var records []Record[W]
	for _, coordinator := range inOrder(p.horizon) {
		records = append(records, Record[W]{Phase: Forgotten, Coordinator: coordinator, Serial: p.horizon[coordinator]})
	}
	for _, txn := range inOrder(p.branches) {
		records = append(records, *p.branches[txn])
	}
	return records
}
