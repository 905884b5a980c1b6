package spec

// Rule names one thing that must hold.
type Rule string

// The rules of protocol histories, and the one rule of client histories.
const (
	Agreement       Rule = "agreement"
	Stability       Rule = "stability"
	Validity        Rule = "validity"
	Durability      Rule = "durability"
	Forgetting      Rule = "forgetting"
	ClientOutcome   Rule = "client-outcome"
	Termination     Rule = "termination"
	MutualExclusion Rule = "mutual-exclusion"
	EarlyRelease    Rule = "early-release"
	FalseDeadlock   Rule = "false-deadlock"
	MissedDeadlock  Rule = "missed-deadlock"
	StuckWait       Rule = "stuck-wait"
	Linearizability Rule = "linearizability"
)

var rules = [...]struct {
	rule       Rule
	brokenWhen string
}{
	{Agreement, "two nodes reach different outcomes"},
	{Stability, "a node changes its outcome"},
	{Validity, "a commit comes without every participant's consent"},
	{Durability, "a restart loses a branch that then commits, or brings a committed one back"},
	{Forgetting, "a commit (under presumed commit, an abort) is forgotten before every yes-voter has finished"},
	{ClientOutcome, "a reply contradicts the outcome"},
	{Termination, "a branch is in doubt at the end"},
	{MutualExclusion, "conflicting modes are held together"},
	{EarlyRelease, "a branch commits although another took its exclusive lock before the decision"},
	{FalseDeadlock, "a victim was on no cycle at any instant of its latest wait"},
	{MissedDeadlock, "a cycle of waits remains at the end"},
	{StuckWait, "a request waits at the end for nothing, or for transactions that are over"},
	{Linearizability, "no order of the clients' operations explains what they saw"},
}

// Rules lists every rule.
func Rules() []Rule {
	names := make([]Rule, len(rules))
	for i, r := range rules {
		names[i] = r.rule
	}
	return names
}

// BrokenWhen says in a few words what breaks one of the Rules. It is empty for
// any other rule, such as one that a fuzzed system adds.
func (r Rule) BrokenWhen() string {
	if i := r.index(); i >= 0 {
		return rules[i].brokenWhen
	}
	return ""
}

func (r Rule) index() int {
	for i := range rules {
		if rules[i].rule == r {
			return i
		}
	}
	return -1
}

// Violation is a broken rule and its proof.
type Violation struct {
	Rule Rule `json:"rule"`
	// Lines are the few lines that prove it, in rising order.
	Lines   []int  `json:"lines"`
	Message string `json:"message"`
	// Txn is the transaction that breaks a protocol rule, and Node, if the rule
	// is about one branch or lock, where.
	Txn  Txn  `json:"txn,omitzero"`
	Node Node `json:"node,omitzero"`
	// Graph holds the waits that a broken deadlock rule is about.
	Graph Graph `json:"-"`
}
