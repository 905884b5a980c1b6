package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// This file aligns one node's episodes with the attempts that have a begin, by a beam
// search for the alignment that is least odd.

// These are how odd each thing is in a correct run.
const (
	// oddSilence is a participant with no episode in an attempt that did not commit.
	oddSilence = 1
	// oddRepeat is an episode that takes locks only to repeat the one before.
	oddRepeat = 2
	// oddAbsence is a participant with no episode in a commit, or an episode of a node that is not listed.
	oddAbsence = 4
	// impossible is an episode against its attempt's outcome or times, or a second one in it.
	impossible = 16
)

const (
	beamWidth = 8
	// lookAhead is how many of the attempts that list a node are tried for its next episode.
	lookAhead = 4
)

// alignment gives an episode to an attempt, and those before it to earlier ones.
type alignment struct {
	earlier *alignment
	episode *episode
	place   int
	oddness int
	// distance is the sum of the times between episodes and their attempts. It breaks ties.
	distance float64
	// leftOut says that the episode is an abort of an attempt with no begin. Its place is that of the one before.
	leftOut bool
}

func compareAlignments(a, b *alignment) int {
	return cmp.Or(cmp.Compare(a.oddness, b.oddness), cmp.Compare(a.distance, b.distance))
}

// aligner holds what the attempts expect of one node.
type aligner struct {
	*reusedName
	// expected lists the places of the attempts that list the node, or of all if none does.
	expected []int
	// skipping is the oddness of having no episode in any attempt before each place.
	skipping []int
}

func (n *reusedName) newAligner(node nameID) *aligner {
	x := &aligner{reusedName: n, skipping: make([]int, len(n.attempts)+1)}
	lists := func(p *episode) bool { return n.has(p.events, func(e *event) bool { return n.lists(e, node) }) }
	for i, a := range n.attempts {
		if n.nodeOf(a.top) == node || slices.ContainsFunc(a.episodes, lists) {
			x.expected = append(x.expected, i)
			if x.skipping[i+1] = oddSilence; a.top.outcome == spec.Commit {
				x.skipping[i+1] = oddAbsence
			}
		}
	}
	if x.expected == nil {
		for i := range n.attempts {
			x.expected, x.skipping[i+1] = append(x.expected, i), oddSilence
		}
	}
	for i := range n.attempts {
		x.skipping[i+1] += x.skipping[i]
	}
	return x
}

func (n *reusedName) align(ctx context.Context, episodes []*episode) {
	if len(n.attempts) == 0 {
		return
	}
	x, beam := n.newAligner(n.nodeOf(episodes[0])), []*alignment{{place: -1}}
	for i, p := range episodes {
		if i%eventsPerPoll == 0 && ctx.Err() != nil {
			return
		}
		if p.needsBegin() || p.has(spec.EventFinish) {
			beam = x.extend(beam, p)
		}
	}
	for step := beam[0]; step.episode != nil; step = step.earlier {
		if step.episode.attempt == nil && !step.leftOut {
			n.attempts[step.place].take(step.episode)
		}
	}
}

// extend returns the best alignments that also place the next episode, the best first.
func (x *aligner) extend(beam []*alignment, p *episode) (next []*alignment) {
	time := x.timeOf(p.message)
	nearest := x.latestBegunBy(time)
	keep := func(step alignment) {
		if i := slices.IndexFunc(next, func(other *alignment) bool { return other.place == step.place }); i < 0 {
			next = append(next, new(step))
		} else if compareAlignments(&step, next[i]) < 0 {
			*next[i] = step
		}
	}
	for _, from := range beam {
		try := func(place int) {
			if place < 0 || place >= len(x.attempts) || place < from.place && p.attempt == nil {
				return
			}
			keep(alignment{
				earlier: from, episode: p, place: place,
				oddness: from.oddness + x.oddness(p, from.place, place), distance: from.distance + x.attempts[place].distanceTo(time, time),
			})
		}
		if p.attempt != nil {
			try(p.attempt.place)
			continue
		}
		if !p.needsBegin() {
			keep(alignment{earlier: from, episode: p, place: from.place, oddness: from.oddness + oddSilence, distance: from.distance, leftOut: true})
		}
		first, _ := slices.BinarySearch(x.expected, from.place+1)
		for _, place := range x.expected[first:min(first+lookAhead, len(x.expected))] {
			try(place)
		}
		for _, place := range [...]int{from.place, nearest - 1, nearest, nearest + 1} {
			try(place)
		}
	}
	slices.SortFunc(next, compareAlignments)
	return next[:min(len(next), beamWidth)]
}

// oddness rates giving an episode to the attempt at a place, if the episode before it went to the one at previous.
func (x *aligner) oddness(p *episode, previous, place int) (oddness int) {
	top := x.attempts[place].top
	if p.outcome != 0 && top.outcome != 0 && p.outcome != top.outcome || x.before(p.message, top.begin) {
		oddness += impossible
	}
	switch {
	case place < previous, place == previous && !x.mayRepeat(p):
		return oddness + impossible
	case place == previous && p.request != noEvent && x.at(p.message).kind != spec.EventRecover:
		return oddness + oddRepeat
	case place == previous:
		return oddness
	}
	if place+1 < len(x.attempts) && x.before(x.attempts[place+1].top.begin, p.message) {
		oddness += impossible
	}
	if _, expected := slices.BinarySearch(x.expected, place); !expected {
		oddness += oddAbsence
	}
	return oddness + x.skipping[place] - x.skipping[previous+1]
}
