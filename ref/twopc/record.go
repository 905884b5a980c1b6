package twopc

import (
	"fmt"

	"github.com/lockstep/lockstep/spec"
)

// Phase is where a transaction stands on one node. A log record notes the phase
// that it has entered.
type Phase uint8

// The phases. Logs store these numbers, so they never change.
const (
	// NotVoted is a participant's phase before it has heard of a transaction.
	NotVoted Phase = iota
	// Prepared is in doubt: the participant has voted yes.
	Prepared
	Committed
	// Aborted follows Prepared.
	Aborted
	// Refused is an abort before any yes, and a promise never to vote yes.
	Refused
	// Left follows a read-only vote.
	Left
	// Forgotten is any phase that the node no longer remembers.
	Forgotten
	// Collecting is a coordinator's phase while it waits for votes.
	Collecting
	// Started is no transaction's phase: its record opens the epoch of its serial.
	Started
)

var phaseNames = []string{
	"not-voted", "prepared", "committed", "aborted", "refused", "left", "forgotten", "collecting", "started",
}

func (p Phase) String() string { return phaseNames[p] }

// Record is one entry of a node's log.
type Record[W any] struct {
	ID
	Phase Phase `json:"phase"`
	// Work is a prepared branch's writes and locks.
	Work W `json:"work,omitzero"`
	// Participants are all the nodes of a prepared branch's transaction, or on a
	// coordinator the yes-voters, who must acknowledge.
	Participants []spec.Node `json:"participants,omitzero"`
	// Client and Branches let a coordinator reply after a restart.
	Client   spec.Node   `json:"client,omitzero"`
	Branches []Branch[W] `json:"branches,omitzero"`
}

func (r Record[W]) String() string {
	if r.Phase == Started {
		return fmt.Sprint("epoch ", r.Serial.Epoch)
	}
	return fmt.Sprint(r.Phase, " ", r.Txn)
}

// startEpoch makes sure that no serial issued before a crash is issued again.
func startEpoch[W any](log []Record[W], out Effects[W]) Serial {
	serial := Serial{Epoch: 1}
	for _, record := range log {
		if record.Phase == Started {
			serial.Epoch = record.Serial.Epoch + 1
		}
	}
	out.Force(Record[W]{Phase: Started, Serial: serial})
	return serial
}
