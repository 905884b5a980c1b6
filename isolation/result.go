package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/infer"
	"github.com/lockstep/lockstep/spec"
)

// Result is the outcome of a check.
type Result struct {
	Level   Level
	Verdict spec.Verdict
	// Anomalies prove that the verdict is Invalid. Each is forbidden at the level.
	Anomalies []Anomaly
	// Reason says why the verdict is Undecided.
	Reason string
	// Strongest are the levels that hold and that no other level which holds implies.
	Strongest []Level
	// Undecided are the levels that were neither shown to hold nor ruled out. Those
	// that were not asked for get only a short search.
	Undecided []Level
	// Order is the order that was replayed, if the verdict is Valid.
	Order []Commit

	// verdicts has one for each level, unless the check was brief.
	verdicts []spec.Verdict
}

func (r *Result) summarize() {
	r.Strongest, r.Undecided = nil, nil
	for i, verdict := range r.verdicts {
		level := Level(i)
		implied := slices.ContainsFunc(r.Strongest, func(stronger Level) bool { return stronger.Implies(level) })
		if verdict == spec.Valid && !implied {
			r.Strongest = append(r.Strongest, level)
		} else if verdict == spec.Undecided {
			r.Undecided = append(r.Undecided, level)
		}
	}
}

// Commit is a transaction's place in an order.
type Commit struct {
	Index int // in the history
	// Snapshot is the number of earlier commits that the transaction read from. Below
	// snapshot isolation, it read from no more than these.
	Snapshot int
}

// Anomaly is a proof that a level does not hold.
type Anomaly struct {
	// Rule is the anomaly's name, such as G1a or G-single-realtime.
	Rule spec.Rule `json:"rule"`
	// Lines are those of Txns, in rising order.
	Lines   []int  `json:"lines"`
	Message string `json:"message"`
	// Txns are the transactions that the texts call T1, T2 and so on.
	Txns []Witness `json:"transactions"`
	// Cycle is empty if the message says it all.
	Cycle []Edge `json:"cycle,omitzero"`
	// Alternatives are set if Cycle assumes an order of some writes. Every other order
	// closes one of them, or one of the MoreAlternatives that are left out.
	Alternatives     [][]Edge `json:"alternatives,omitzero"`
	MoreAlternatives int      `json:"more_alternatives,omitzero"`
}

// Witness is one transaction of an anomaly. Its texts may hold any character from the history.
type Witness struct {
	Name       string   `json:"name"`
	Index      int      `json:"index"` // in the history
	Process    int      `json:"process"`
	CallLine   int      `json:"call_line,omitzero"`
	ReturnLine int      `json:"return_line,omitzero"`
	Status     Status   `json:"status"`
	Ops        []string `json:"ops"` // such as "[:append 3 1]"
	// Entries holds the :index of the invocation and the completion, if the file is all on one line.
	Entries []int64 `json:"entries,omitzero"`

	call, ret int64
}

// Edge says why one transaction must come before another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Kind is ww, wr, rw, process or realtime.
	Kind string `json:"kind"`
	Key  string `json:"key,omitzero"`
	// Assumed says that the edge depends on an order of writes that no read shows.
	Assumed bool   `json:"assumed,omitzero"`
	Reason  string `json:"reason"`
	// Lines are those of From and To, in rising order.
	Lines []int `json:"lines"`
}

func newAnomaly(h *history.History, f infer.Finding) Anomaly {
	a := Anomaly{Rule: spec.Rule(f.Rule.Name), Message: f.Message, MoreAlternatives: f.MoreCycles}
	for i, txn := range f.Txns {
		t := &h.Txns[txn]
		a.Txns = append(a.Txns, Witness{
			Name: fmt.Sprintf("T%d", i+1), Index: int(t.Index), Process: t.Process,
			CallLine: int(t.CallLine), ReturnLine: int(t.ReturnLine), Status: Status(t.Status), Ops: h.OpTexts(txn),
			Entries: h.Entries(txn), call: t.Call, ret: t.Return,
		})
	}
	a.Lines = linesOf(a.Txns...)
	for i, reasons := range f.Cycles {
		var cycle []Edge
		for _, r := range reasons {
			from, to := a.Txns[r.From], a.Txns[r.To]
			cycle = append(cycle, Edge{From: from.Name, To: to.Name, Kind: r.Kind.String(), Key: r.Key, Assumed: r.Assumed, Reason: r.Text, Lines: linesOf(from, to)})
		}
		if i == 0 {
			a.Cycle = cycle
		} else {
			a.Alternatives = append(a.Alternatives, cycle)
		}
	}
	return a
}

func linesOf(txns ...Witness) []int {
	lines := []int{}
	for _, w := range txns {
		lines = append(lines, w.CallLine, w.ReturnLine)
	}
	slices.Sort(lines)
	return slices.DeleteFunc(slices.Compact(lines), func(line int) bool { return line == 0 })
}

// Where places the transaction, as in "lines 3-8".
func (w Witness) Where() string {
	switch {
	case len(w.Entries) == 1:
		return fmt.Sprintf("index %d", w.Entries[0])
	case len(w.Entries) == 2:
		return fmt.Sprintf("indexes %d-%d", w.Entries[0], w.Entries[1])
	case w.CallLine == 0:
		return fmt.Sprintf("transaction %d", w.Index)
	case w.ReturnLine <= w.CallLine:
		return fmt.Sprintf("line %d", w.CallLine)
	default:
		return fmt.Sprintf("lines %d-%d", w.CallLine, w.ReturnLine)
	}
}

func (w Witness) String() string {
	text := fmt.Sprintf("%s  %s, process %d: %s", w.Name, w.Where(), w.Process, strings.Join(w.Ops, " "))
	if w.Status != OK {
		text += fmt.Sprintf(" (%s)", w.Status)
	}
	return text
}

func (e Edge) String() string { return fmt.Sprintf("%s -%s-> %s  %s", e.From, e.Kind, e.To, e.Reason) }

// shownEnds is how many lines are kept at each end of a long cycle.
const shownEnds = 10

// Explain returns the lines that go under the message: the transactions, and the edges of the cycles.
func (a Anomaly) Explain() []string {
	lines := slices.Concat(firstAndLast(a.Txns), firstAndLast(a.Cycle))
	for _, cycle := range a.Alternatives {
		lines = append(append(lines, "or else:"), firstAndLast(cycle)...)
	}
	if a.MoreAlternatives > 0 {
		lines = append(lines, fmt.Sprintf("or else one of %d more cycles", a.MoreAlternatives))
	}
	return lines
}

func firstAndLast[T fmt.Stringer](items []T) []string {
	var lines []string
	for i := 0; i < len(items); i++ {
		if left := len(items) - 2*shownEnds; i == shownEnds && left > 1 {
			lines, i = append(lines, fmt.Sprintf("... %d more ...", left)), i+left
		}
		lines = append(lines, items[i].String())
	}
	return lines
}

// Holds says which levels hold, in a sentence. It is empty if that was not worked out.
func (r Result) Holds() string {
	names := func(levels []Level) string {
		texts := make([]string, len(levels))
		for i, level := range levels {
			texts[i] = level.String()
		}
		return strings.Join(texts, ", ")
	}
	var text string
	switch {
	case len(r.Strongest) == 1:
		text = "strongest level that holds: " + names(r.Strongest)
	case len(r.Strongest) > 1:
		text = "strongest levels that hold: " + names(r.Strongest)
	case len(r.Anomalies) > 0 && len(r.Undecided) == 0:
		return "no level holds"
	case len(r.Anomalies) > 0:
		text = "no level is known to hold"
	default:
		return ""
	}
	if len(r.Undecided) > 0 {
		text += " (undecided: " + names(r.Undecided) + ")"
	}
	return text
}
