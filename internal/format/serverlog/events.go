package serverlog

import (
	"encoding/binary"
	"fmt"
	"iter"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/spec"
)

// A server's events stay in memory beside the merge's own copy, for proofs to
// quote. So they are packed, each as its difference from the one before.

// event is a step with the name of its transaction. Its line is 0 if it is only inferred.
type event struct {
	step
	txn  string
	rank int32
}

// pack replaces the steps and branches with their events. The start is a time before every step of the run.
func (s *Server) pack(start int64) {
	var previous event
	add := func(e event) {
		shared := 0
		for shared < min(len(e.txn), len(previous.txn)) && e.txn[shared] == previous.txn[shared] {
			shared++
		}
		for _, n := range [...]int64{
			int64(e.action), int64(e.rank), int64(e.line - previous.line), e.earliest - previous.earliest, e.latest - previous.latest,
			int64(shared), int64(len(e.txn) - shared),
		} {
			s.packed = binary.AppendVarint(s.packed, n)
		}
		s.packed, previous = append(s.packed, e.txn[shared:]...), e
	}
	for _, b := range s.branches {
		// To commit a prepared branch proves that it was prepared, before the log starts.
		if b.vote == noStep && s.steps[b.finish].action == commit {
			add(event{step{action: prepare, earliest: start, latest: start}, b.name, b.rank})
		}
	}
	for _, step := range s.steps {
		if step.action == crash || step.action == restart {
			add(event{step: step})
		} else if step.action.isEvent() {
			add(event{step, s.branches[step.branch].name, s.branches[step.branch].rank})
		}
	}
	s.steps, s.branches = nil, nil
	s.ids.Reset()
}

// unpack turns e into the event after it, and returns the rest of the packed events.
func (e *event) unpack(packed []byte) []byte {
	next := func() int64 {
		n, size := binary.Varint(packed)
		packed = packed[size:]
		return n
	}
	e.action, e.rank = action(next()), int32(next())
	e.line += int(next())
	e.earliest += next()
	e.latest += next()
	shared, added := next(), next()
	e.txn = e.txn[:shared] + string(packed[:added])
	return packed[added:]
}

// Transactions yields the name that Join gave the transaction of each event.
func (s *Server) Transactions() iter.Seq[spec.Txn] {
	return func(yield func(spec.Txn) bool) {
		var e event
		for packed := s.packed; len(packed) > 0; {
			if packed = e.unpack(packed); e.txn != "" && !yield(spec.Txn(e.txn)) {
				return
			}
		}
	}
}

// Each passes the server's events to visit, once Join has named their
// transactions. If lines is not nil, it reads the log again for their texts.
func (s *Server) Each(lines *loglines.Reader, visit func(*eventlog.Record) error) error {
	var e event
	var record eventlog.Record
	line := &loglines.Line{}
	for packed := s.packed; len(packed) > 0; {
		packed = e.unpack(packed)
		file, number := s.locate(e.line)
		record = eventlog.Record{Event: e.at(s.node), File: s.files[file], Line: number}
		if e.timed() {
			record.Time, record.Timed, record.Resolution = e.earliest, true, time.Duration(e.latest-e.earliest)
		}
		for lines != nil && line.Number < e.line {
			var err error
			if line, err = lines.Next(); err != nil {
				lines = nil // A pipe can be read again only in part.
			}
		}
		if lines != nil && line.Number == e.line {
			record.Text = string(line.Text)
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
	return nil
}

// at gives the event as one of the server's node.
func (e *event) at(node spec.Node) spec.Event {
	if e.rank > 0 {
		node = spec.Node(fmt.Sprintf("%s/%d", node, e.rank+1))
	}
	result := spec.Event{Node: node, Txn: spec.Txn(e.txn)}
	switch e.action {
	case prepare:
		result.Kind, result.Vote = spec.EventVote, spec.Yes
	case refuse, idlePrepare:
		result.Kind, result.Vote = spec.EventVote, spec.No
	case commit, commitAlone:
		result.Kind, result.Outcome = spec.EventFinish, spec.Commit
	case rollback, rollbackAlone:
		result.Kind, result.Outcome = spec.EventFinish, spec.Abort
	case crash:
		result.Kind = spec.EventCrash
	default:
		result.Kind = spec.EventRecover
	}
	return result
}
