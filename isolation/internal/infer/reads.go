package infer

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// keyState is what the transaction at hand has done to a key so far.
type keyState struct {
	txn       int32 // plus 1; any other transaction's state is stale
	lastWrite int32
	writes    int32
	// lastRead is an index into the reads. longestRead is an operation.
	lastRead, longestRead int32
}

// resolveReads finds the version that each read saw.
func (a *Analysis) resolveReads(ctx context.Context) {
	states := make([]keyState, a.Keys())
	a.reads = make([]read, 0, len(a.Ops)-len(a.writes))
	a.overwriter = slices.Repeat([]int32{none}, len(a.writes)+a.Keys())
	for txn := range int32(len(a.Txns)) {
		if txn%4096 == 0 && ctx.Err() != nil {
			return
		}
		if a.Txns[txn].Status != history.OK {
			continue
		}
		firstRead := len(a.reads)
		for op, end := a.Span(txn); op < end; op++ {
			state := &states[a.Ops[op].Key]
			if state.txn != txn+1 {
				*state = keyState{txn: txn + 1, lastWrite: none, lastRead: none, longestRead: none}
			}
			if a.Ops[op].Writes {
				a.noteWrite(op, state)
			} else {
				a.noteRead(txn, op, state)
			}
		}
		for i := firstRead; i < len(a.reads); i++ {
			a.reads[i].ownWrite = states[a.Ops[a.reads[i].op].Key].lastWrite
		}
	}
}

func (a *Analysis) noteWrite(op int32, state *keyState) {
	w := a.writeOf[op]
	if position := a.writes[w].position; position != none && state.longestRead != none && position < a.Ops[state.longestRead].Length {
		a.reportFutureRead(state.longestRead, op)
	}
	if state.lastWrite == none && state.lastRead != none {
		version := a.reads[state.lastRead].version
		if rival := a.overwriter[version]; rival == none {
			a.overwriter[version] = state.lastRead
		} else {
			a.reportLostUpdate(a.reads[rival], op)
		}
	}
	state.lastWrite = w
	state.writes++
}

func (a *Analysis) noteRead(txn, op int32, state *keyState) {
	var version int32
	if a.OfLists {
		version = a.listVersion(txn, op, state)
	} else {
		version = a.registerVersion(txn, op, state)
	}
	if version == none || state.lastRead != none && a.reads[state.lastRead].version == version {
		return
	}
	if state.lastRead != none {
		a.report(Internal, func(f *Finding) string {
			return fmt.Sprintf("%s and later %s, which its own %ss do not explain", a.who(f, a.reads[state.lastRead].op), a.ValueOf(op), a.WriteNoun())
		})
	}
	if !a.isInitial(version) && !a.writes[version].final {
		a.report(IntermediateRead, func(f *Finding) string {
			w := a.writes[version]
			return fmt.Sprintf("%s, but %s was not %s's last to that key", a.who(f, op), a.whose(f, w.op), f.name(w.txn))
		})
	}
	state.lastRead, a.reads = int32(len(a.reads)), append(a.reads, read{txn: txn, op: op, version: version})
}

// registerVersion returns the version that a read of a register saw, or none if
// it is the transaction's own or is no committed version.
func (a *Analysis) registerVersion(txn, op int32, state *keyState) int32 {
	read := a.Ops[op]
	version := a.initialVersion(read.Key)
	if read.Value != a.Initial[read.Key] {
		version = a.find(read.Key, read.Value)
	}
	if state.lastWrite != none && version != state.lastWrite {
		a.reportMissedOwnWrite(op, state.lastWrite)
	}
	switch {
	case version == none:
		a.report(GarbageRead, func(f *Finding) string { return a.who(f, op) + ", but no transaction wrote that value to it" })
	case a.isInitial(version):
		return version
	case a.writes[version].txn == txn:
		if a.writes[version].op > op {
			a.reportFutureRead(op, a.writes[version].op)
		}
	case a.failed(a.writes[version].txn):
		a.reportAbortedRead(op, a.writes[version].op)
	default:
		a.Committed[a.writes[version].txn] = true
		return version
	}
	return none
}

func (a *Analysis) reportMissedOwnWrite(read, ownWrite int32) {
	a.report(Internal, func(f *Finding) string {
		return fmt.Sprintf("%s and then read %s, which does not reflect its own %ss", a.who(f, a.writes[ownWrite].op), a.ValueOf(read), a.WriteNoun())
	})
}

func (a *Analysis) reportFutureRead(read, write int32) {
	a.report(FutureRead, func(f *Finding) string {
		return fmt.Sprintf("%s before its own %s of %s", a.who(f, read), a.WriteNoun(), a.ValueOf(write))
	})
}

func (a *Analysis) reportAbortedRead(read, write int32) {
	a.report(AbortedRead, func(f *Finding) string {
		return fmt.Sprintf("%s, which shows %s, but %s failed", a.who(f, read), a.whose(f, write), f.name(a.TxnOf(write)))
	})
}

func (a *Analysis) reportLostUpdate(rival read, write int32) {
	a.report(LostUpdate, func(f *Finding) string {
		return fmt.Sprintf("%s and %s both %s and then wrote to it, so one of them missed the other's %s",
			f.name(rival.txn), f.name(a.TxnOf(write)), a.Did(rival.op), a.WriteNoun())
	})
}

// ReadsAnyWrite reports whether any read returned more than a key's initial state.
func (a *Analysis) ReadsAnyWrite() bool {
	return slices.ContainsFunc(a.Ops, func(op history.Op) bool {
		if a.OfLists {
			return op.Length > 0
		}
		return !op.Writes && op.Value != a.Initial[op.Key]
	})
}
