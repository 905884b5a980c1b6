package depend

import (
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// Step is an edge of a cycle, from one transaction to another.
type Step struct {
	// Its FromOp and ToOp are set only if the step is Assumed.
	Dependency
	// Hub is the node that an RW step passes through, or 0.
	Hub int32
	// Assumed says that the step holds only if the write EarlierOp came before ToOp.
	Assumed   bool
	EarlierOp int32
}

// Cycle is steps, each of which starts where the one before it ends.
type Cycle []Step

// Anomaly returns what kind of cycle c is.
func (c Cycle) Anomaly() Anomaly {
	var anomaly Anomaly
	rws := 0
	for i, step := range c {
		switch step.Kind {
		case WR:
			anomaly.Class = max(anomaly.Class, G1c)
		case RW:
			if rws++; c[(i+1)%len(c)].Kind == RW {
				anomaly.Class = G2Item
			} else if rws > 1 {
				anomaly.Class = max(anomaly.Class, GNonadjacent)
			} else {
				anomaly.Class = max(anomaly.Class, GSingle)
			}
		case Process:
			anomaly.Precedence = max(anomaly.Precedence, history.Session)
		case Realtime:
			anomaly.Precedence = history.Realtime
		}
	}
	return anomaly
}

// Cycle turns a closed walk, whose steps join events, into a cycle that visits no
// transaction twice and starts at its earliest one.
func (v *View) Cycle(walk []Step) Cycle {
	walk = rotate(walk, slices.IndexFunc(walk, func(s Step) bool { return v.isTxn(s.From) }))
	var c Cycle
	for _, step := range walk {
		fromTxn := v.isTxn(step.From)
		step.From, step.To = v.node(step.From), v.node(step.To)
		switch {
		case step.Kind == Duration:
		case step.Kind == Fanout:
			c[len(c)-1].To, c[len(c)-1].Hub = step.To, step.From
		case !fromTxn, step.Kind == Process && len(c) > 0 && c[len(c)-1].Kind == Process:
			c[len(c)-1].To = step.To
		default:
			c = append(c, step)
		}
	}
	c = c.withoutLoops()
	earliest := 0
	for i, step := range c {
		if step.From < c[earliest].From {
			earliest = i
		}
	}
	return rotate(c, earliest)
}

func rotate(steps []Step, first int) []Step { return slices.Concat(steps[first:], steps[:first]) }

// withoutLoops splits a walk where it meets itself. If the walk has no two rw
// steps in a row, then neither has one of its two parts, and that part is kept.
func (c Cycle) withoutLoops() Cycle {
	var kept Cycle
	leaves := map[int32]int{}
	for _, step := range c {
		leaves[step.From], kept = len(kept), append(kept, step)
		start, closed := leaves[step.To]
		if !closed {
			continue
		}
		if start == 0 && step == c[len(c)-1] || kept[start].Kind != RW || step.Kind != RW {
			return kept[start:]
		}
		for _, dropped := range kept[start:] {
			delete(leaves, dropped.From)
		}
		kept = kept[:start]
	}
	return kept
}

// strengthen replaces each step by a ww or wr edge between the same transactions,
// if there is one, so that the cycle is named for the worst thing that it shows.
func (g *Graph) strengthen(c Cycle) {
	for i := range c {
		for _, e := range g.Into(c[i].To) {
			if e.From() == c[i].From && e.Kind() <= WR && e.Kind() < c[i].Kind {
				c[i].Kind, c[i].Hub = e.Kind(), 0
			}
		}
	}
}
