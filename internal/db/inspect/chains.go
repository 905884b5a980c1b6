package inspect

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Chain is a session that blocks others while its own transaction waits for nothing.
type Chain struct {
	// Head is nil if the server does not show it.
	Head *Session `json:"head"`
	// Waits has one wait for each session behind the head, in the order of a tree.
	Waits []Link `json:"waits"`
}

// Link is a wait in a chain.
type Link struct {
	*Wait
	// Depth is 1 for a wait for the head itself.
	Depth int `json:"depth"`
}

// graph indexes a reading by transaction.
type graph struct {
	reading *reading
	members map[spec.Txn][]*Session
	// waits has each transaction's own waits, and waitsOn those for it.
	waits, waitsOn    map[spec.Txn][]*Wait
	waiting, blocking map[*Session]bool
}

func newGraph(r *reading) *graph {
	g := &graph{
		reading: r, members: map[spec.Txn][]*Session{}, waits: map[spec.Txn][]*Wait{}, waitsOn: map[spec.Txn][]*Wait{},
		waiting: map[*Session]bool{}, blocking: map[*Session]bool{},
	}
	for _, s := range r.sessions {
		g.members[s.vertex()] = append(g.members[s.vertex()], s)
	}
	for _, w := range r.waits {
		g.waits[w.Waiter.vertex()], g.waiting[w.Waiter] = append(g.waits[w.Waiter.vertex()], w), true
		if w.Blocker != nil {
			g.waitsOn[w.Blocker.vertex()], g.blocking[w.Blocker] = append(g.waitsOn[w.Blocker.vertex()], w), true
		}
	}
	return g
}

func (g *graph) chains() []*Chain {
	chains := []*Chain{}
	for _, s := range g.reading.sessions {
		if g.blocking[s] && len(g.waits[s.vertex()]) == 0 {
			direct := slices.DeleteFunc(slices.Clone(g.waitsOn[s.vertex()]), func(w *Wait) bool { return w.Blocker != s })
			chains = append(chains, &Chain{Head: s, Waits: g.tree(direct)})
		}
	}
	var unknown []*Wait
	for _, w := range g.reading.waits {
		if w.Blocker == nil {
			unknown = append(unknown, w)
		}
	}
	if len(unknown) > 0 {
		chains = append(chains, &Chain{Waits: g.tree(unknown)})
	}
	slices.SortStableFunc(chains, func(a, b *Chain) int { return cmp.Compare(len(b.Waits), len(a.Waits)) })
	return chains
}

// waitersBehind lists all who wait for a session's transaction, directly or not.
func (g *graph) waitersBehind(s *Session) []Link { return g.tree(g.waitsOn[s.vertex()]) }

// tree follows the waits back from those given, and lists each waiter once, at its least depth.
func (g *graph) tree(direct []*Wait) (links []Link) {
	children, listed := map[*Wait][]*Wait{}, map[*Session]bool{}
	queue := []*Wait{nil}
	for ; len(queue) > 0; queue = queue[1:] {
		parent, waits := queue[0], direct
		if parent != nil {
			waits = g.waitsOn[parent.Waiter.vertex()]
		}
		for _, w := range waits {
			if !listed[w.Waiter] {
				listed[w.Waiter], children[parent], queue = true, append(children[parent], w), append(queue, w)
			}
		}
	}
	var visit func(parent *Wait, depth int)
	visit = func(parent *Wait, depth int) {
		for _, w := range children[parent] {
			links = append(links, Link{w, depth})
			visit(w, depth+1)
		}
	}
	visit(nil, 1)
	return links
}
