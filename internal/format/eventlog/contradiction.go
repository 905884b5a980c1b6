package eventlog

import "github.com/lockstep/lockstep/spec"

// IsContradiction reports whether a violation lies in two outcomes that were both
// logged. No missing event, and no other order, could account for one.
func IsContradiction(v spec.Violation) bool {
	return v.Rule == spec.Agreement || v.Rule == spec.Stability || v.Rule == spec.ClientOutcome
}
