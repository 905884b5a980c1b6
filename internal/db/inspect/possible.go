package inspect

import (
	"cmp"
	"slices"
)

// possibleCycle finds waits that both readings show, and that are a deadlock if some of
// their sessions have the same client. That is how a deadlock across servers looks when
// its sessions can't be joined. It returns nil if there is none.
func possibleCycle(first *reading, g *graph) []*Wait {
	waits := lastingWaits(first, g.reading)
	if len(waits) == 0 {
		return nil
	}
	toldApart := comparableSources(g)
	mayShareClient := func(holder *Session, w *Wait) bool {
		return holder.mayAwait(w) && isElsewhere(holder, w) && !toldApart[sourcePair{holder.NamedBy, w.Waiter.NamedBy}]
	}
	// Sessions of one application are the likeliest to have one client, so they are tried first.
	sameApplication := func(holder *Session, w *Wait) bool {
		return holder.application() == w.Waiter.application() && mayShareClient(holder, w)
	}
	if cycle := findCycle(waits, sameApplication); cycle != nil {
		return cycle
	}
	return findCycle(waits, mayShareClient)
}

// lastingWaits lists the waits of the second reading that the first shows too, whatever
// their sessions were named in each. Waits for holders come before those in a queue.
func lastingWaits(first, second *reading) []*Wait {
	earlier := map[requestKey]bool{}
	for _, w := range first.waits {
		earlier[w.key().requestKey] = true
	}
	var forHolders, queued []*Wait
	for _, w := range second.waits {
		switch {
		case !w.canBeConfirmed() || !earlier[w.key().requestKey]:
		case w.Queued:
			queued = append(queued, w)
		default:
			forHolders = append(forHolders, w)
		}
	}
	return append(forHolders, queued...)
}

type sourcePair [2]NameSource

// comparableSources finds the pairs of sources from which different names mean different
// transactions. An XID and a comment may well name one transaction in two ways, and some
// clients give each branch an unrelated XID. So those count only if some transaction shows
// that they agree.
func comparableSources(g *graph) map[sourcePair]bool {
	pairs := map[sourcePair]bool{}
	for _, members := range g.members {
		for _, a := range members {
			for _, b := range members {
				if a.Transaction != "" && (a != b || a.NamedBy != ByXID) {
					pairs[sourcePair{a.NamedBy, b.NamedBy}] = true
				}
			}
		}
	}
	return pairs
}

// mayAwait is true if the session's next step could depend on the end of a wait elsewhere.
// A client may prepare one branch before it begins the next, but not when the next is prepared too.
func (s *Session) mayAwait(w *Wait) bool {
	if s.Prepared {
		return !s.hasTransactionOf(w.Blocker)
	}
	return s.Idle || s.inExtension
}

// isElsewhere is true if the holder's client would need a second connection to make the wait.
func isElsewhere(holder *Session, w *Wait) bool {
	return holder.Server != w.Waiter.Server || holder.Database != w.Waiter.Database && holder.Database != w.Blocker.Database
}

// findCycle searches depth first, from each blocker to the waits of its own transaction
// and to those that joins accepts.
func findCycle(waits []*Wait, joins func(holder *Session, w *Wait) bool) []*Wait {
	var path []*Wait
	// depth is the length that the path had when a session on it was reached.
	depth, finished := map[*Session]int{}, map[*Session]bool{}
	var visit func(holder *Session) []*Wait
	visit = func(holder *Session) []*Wait {
		if finished[holder] {
			return nil
		}
		if start, isOnPath := depth[holder]; isOnPath {
			return slices.Clone(path[start:])
		}
		depth[holder] = len(path)
		for _, w := range waits {
			if holder.hasTransactionOf(w.Waiter) || joins(holder, w) {
				path = append(path, w)
				if cycle := visit(w.Blocker); cycle != nil {
					return cycle
				}
				path = path[:len(path)-1]
			}
		}
		finished[holder] = true
		return nil
	}
	for _, w := range waits {
		if cycle := visit(w.Blocker); cycle != nil {
			return cycle
		}
	}
	return nil
}

func (s *Session) hasTransactionOf(other *Session) bool {
	return s == other || s.Transaction != "" && s.Transaction == other.Transaction
}

// newPossibleDeadlock makes the youngest blocker the victim. Its end frees a waiter
// whoever the clients are, which the end of a waiter would not.
func newPossibleDeadlock(cycle []*Wait) *Deadlock {
	d := &Deadlock{Cycle: cycle, Cure: []Command{}}
	endable := slices.DeleteFunc(slices.Clone(cycle), func(w *Wait) bool {
		return w.Queued || w.Blocker.Prepared || w.Blocker.endStatement == ""
	})
	if len(endable) > 0 {
		victim := slices.MinFunc(endable, func(a, b *Wait) int { return cmp.Compare(a.Blocker.Age, b.Blocker.Age) }).Blocker
		d.Victim, d.Cure = victim.title(), []Command{{victim.Server, victim.endStatement}}
	}
	return d
}
