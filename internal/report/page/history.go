// Package page draws a protocol history as one self-contained HTML page: a lane
// for each node, the violations marked, and the wait-for graphs.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

// A long history is cut down to the proofs, the lines around them, and the other
// events of the transactions that they name.
const (
	maxRows       = 500
	maxViolations = 20
	maxProofRows  = 50
	maxDeadlocks  = 6
	contextRows   = 3
)

//go:embed history.html
var source string

// History gathers a page, an event at a time.
type History struct {
	Title, Reason string
	Verdict       spec.Verdict
	Counts        spec.Counts
	Findings      []*finding
	Lanes         []spec.Node
	Rows          []*row
	// Deadlocks holds the wait-for graphs that the history passed through.
	Deadlocks []deadlock

	provedAt map[int][]*finding
	near     map[int]bool
	accused  map[spec.Txn]bool
	added    int
	// skipped counts the events since the last row; replay is fed until the first.
	skipped int
	replay  *spec.Checker
}

type finding struct {
	spec.Violation
	Proof []*row
}

type row struct {
	spec.Event
	Position int
	Where    string
	// Skipped counts the events left out just before it.
	Skipped int
	Proves  bool
	Breaks  []spec.Rule
}

type deadlock struct {
	// Before is the victim that it led to, or nil at the end of the history.
	Before *row
	Graph  spec.Graph
}

// NewHistory starts the page of a history that has been judged.
func NewHistory(title string, verdict spec.Verdict, reason string, counts spec.Counts, violations []spec.Violation) *History {
	h := &History{
		Title: title, Verdict: verdict, Reason: reason, Counts: counts,
		provedAt: map[int][]*finding{}, near: map[int]bool{}, accused: map[spec.Txn]bool{}, replay: new(spec.Checker),
	}
	for _, v := range violations[:min(len(violations), maxViolations)] {
		f := &finding{Violation: v}
		h.Findings, h.accused[v.Txn] = append(h.Findings, f), true
		for _, line := range v.Lines[max(0, len(v.Lines)-maxProofRows):] {
			h.provedAt[line] = append(h.provedAt[line], f)
			for near := line - contextRows; near <= line+contextRows; near++ {
				h.near[near] = true
			}
		}
	}
	return h
}

// Add takes the next event, at the position by which the violations know it.
func (h *History) Add(e spec.Event, position int, where func() string) {
	h.added++
	relevant := h.Counts.Events <= maxRows || len(h.Findings) == 0 || h.accused[e.Txn]
	if !h.near[position] && (!relevant || len(h.Rows) >= maxRows) {
		h.skipped++
		h.replay = nil
		return
	}
	r := &row{Event: e, Position: position, Where: where(), Skipped: h.skipped}
	h.Rows, h.skipped = append(h.Rows, r), 0
	for _, f := range h.provedAt[position] {
		r.Proves, f.Proof = true, append(f.Proof, r)
		if position == f.Lines[len(f.Lines)-1] {
			r.Breaks = append(r.Breaks, f.Rule)
		}
	}
	if e.Node != "" && !slices.Contains(h.Lanes, e.Node) {
		h.Lanes = append(h.Lanes, e.Node)
	}
	if h.replay != nil {
		if e.Kind == spec.EventVictim && r.Breaks == nil {
			h.snapshot(r)
		}
		h.replay.Observe(e, position)
	}
}

func (h *History) snapshot(before *row) {
	if graph := h.replay.Graph(); len(graph) > 0 && len(h.Deadlocks) < maxDeadlocks {
		h.Deadlocks = append(h.Deadlocks, deadlock{before, graph})
	}
}

// Write writes the page.
func (h *History) Write(w io.Writer) error {
	if h.replay != nil && !slices.ContainsFunc(h.Findings, func(f *finding) bool { return len(f.Graph) > 0 }) {
		h.snapshot(nil)
	}
	page, err := template.New("history").Funcs(template.FuncMap{
		"text": terminal.Text[string], "count": terminal.Count[int], "draw": draw,
		"unlisted": func() int { return h.Counts.Violations - len(h.Findings) },
		"unshown":  func() int { return h.skipped + h.Counts.Events - h.added },
	}).Parse(source)
	if err != nil {
		return err
	}
	return page.Execute(w, h)
}
