package logmap

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// gaps holds, for each transaction, the families of rules that it could seem to
// break only because an event is missing.
type gaps map[spec.Txn]ruleSet

// anyTxn stands for a transaction whose name is unknown.
const anyTxn spec.Txn = ""

type ruleSet uint8

const (
	// consentRules miss a vote, completionRules a finish, and lockRules any lock's event.
	consentRules ruleSet = 1 << iota
	completionRules
	lockRules

	orderDependent = consentRules | completionRules | lockRules
)

func (g gaps) add(txn spec.Txn, kinds []spec.Kind) {
	for _, kind := range kinds {
		switch kind {
		case spec.EventBegin:
			g[txn] |= consentRules
		case spec.EventVote:
			g[txn] |= consentRules | completionRules
			g[anyTxn] |= lockRules
		case spec.EventDecide, spec.EventFinish:
			g[txn] |= completionRules
			g[anyTxn] |= lockRules
		case spec.EventCrash, spec.EventRecover:
			g[anyTxn] |= orderDependent
		case spec.EventWait, spec.EventGrant, spec.EventCancel, spec.EventRelease, spec.EventVictim:
			g[anyTxn] |= lockRules
		}
	}
}

// explain reports whether the missing events could account for the violation.
func (g gaps) explain(v spec.Violation) bool {
	missing := g[anyTxn] | g[v.Txn]
	switch {
	case eventlog.IsContradiction(v):
		return false
	case v.Rule == spec.Validity:
		return missing&consentRules != 0
	case slices.Contains([]spec.Rule{spec.Durability, spec.Forgetting, spec.Termination}, v.Rule):
		return missing&completionRules != 0
	default:
		return missing&lockRules != 0
	}
}
