package spec

// The spelling of each value in a history. Zero, for a field that is absent,
// has the empty name.
var (
	kindNames = []string{
		"", "begin", "vote", "decide", "finish", "reply", "forget", "crash", "recover",
		"wait", "grant", "cancel", "release", "victim", "end",
	}
	voteNames    = []string{"", "yes", "no", "read-only"}
	outcomeNames = []string{"", "commit", "abort", "unknown"}
	modeNames    = []string{"", "S", "X", "IS", "IX", "gap", "S+gap", "X+gap", "insert"}
)

func (k Kind) String() string    { return kindNames[k] }
func (v Vote) String() string    { return voteNames[v] }
func (o Outcome) String() string { return outcomeNames[o] }
func (m Mode) String() string    { return modeNames[m] }
