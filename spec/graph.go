package spec

import (
	"fmt"
	"unicode/utf8"
)

// Edge says that Waiter waits for Blocker.
type Edge struct {
	Waiter, Blocker Txn
	Node            Node
	Lock            Lock
	// Wants is the waiter's mode, and Has the blocker's.
	Wants, Has Mode
	// Queued means that the blocker does not hold the lock, but is ahead in its queue.
	Queued  bool
	OnCycle bool
	// WaitLine and BlockLine are the lines of the two requests.
	WaitLine, BlockLine int
}

// Graph is a wait-for graph, or a part of one.
type Graph []Edge

// Lines draws the graph as text, an edge a line, with those on a cycle marked.
// Names are as the history gave them: escape each line before printing it.
func (g Graph) Lines() []string {
	waiterWidth, blockerWidth := 0, 0
	for _, e := range g {
		waiterWidth = max(waiterWidth, utf8.RuneCountInString(string(e.Waiter)))
		blockerWidth = max(blockerWidth, utf8.RuneCountInString(string(e.Blocker)))
	}
	lines := make([]string, len(g))
	for i, e := range g {
		arrow, note := "-->", ""
		if e.OnCycle {
			arrow, note = "==>", "  (on a cycle)"
		}
		lines[i] = fmt.Sprintf("%-*s %s %-*s  %s%s", waiterWidth, e.Waiter, arrow, blockerWidth, e.Blocker, e.Reason(), note)
	}
	return lines
}

// Reason says why the edge is there: "wants X on x at A, held in S".
func (e Edge) Reason() string {
	how := "held in"
	if e.Queued {
		how = "queued behind"
	}
	return fmt.Sprintf("wants %s on %s at %s, %s %s", e.Wants, e.Lock, e.Node, how, e.Has)
}
