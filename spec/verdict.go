package spec

// Verdict is the result of any check. The zero value is Undecided, so that a
// check that never finished can't be mistaken for one that passed.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Valid
	Invalid
)

var verdictNames = []string{"unknown", "valid", "invalid"}

func (v Verdict) String() string { return verdictNames[v] }

// MarshalText spells the verdict as the JSON output does.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }
