package fuzz

import (
	"math"
	"math/rand/v2"
)

// ranking gives the messages in flight random priorities, after Burckhardt and
// others' probabilistic concurrency testing: the highest goes first, and the
// priorities change at a few random steps. The lowest are starved until then,
// even if timers run out meanwhile.
type ranking struct {
	// by says what shares a priority.
	by   rankBy
	salt uint64
	// starved is the priority below which a message waits.
	starved uint64
	// span is the mean number of steps between changes.
	span int
	// patient keeps messages for a node that is down or cut off, instead of losing them.
	patient bool
	// echo is the last message repeated since the priorities changed. Its copy
	// is starved, since a repeat does most harm when it comes late.
	echo int32
}

type rankBy uint8

const (
	byMessage rankBy = iota
	byChannel
	byReceiver
	bySender
)

var rankings = [...]rankBy{byMessage, byMessage, byMessage, byChannel, byChannel, byReceiver, bySender, byMessage}

// rankWindow bounds the cost of a step: newer messages wait their turn.
const rankWindow = 48

func (k *ranking) begin(random *rand.Rand) {
	k.by = rankings[random.IntN(len(rankings))]
	k.starved = math.MaxUint64 / 10 * random.Uint64N(4)
	k.span = 8 << random.IntN(4)
	k.patient = random.IntN(2) == 0
	k.change(random)
}

func (k *ranking) change(random *rand.Rand) { k.salt, k.echo = random.Uint64(), nobody }

func (k *ranking) priority(p packet) uint64 {
	key := uint64(p.message)
	switch k.by {
	case byChannel:
		key = uint64(p.from)<<32 | uint64(p.to)
	case byReceiver:
		key = uint64(p.to)
	case bySender:
		key = uint64(p.from)
	}
	return mix(mix(0, k.salt^key), key)
}

// first returns the packet to deliver, or nobody if all must wait.
func (k *ranking) first(r *Run, random *rand.Rand, repeating bool) int {
	if random.IntN(k.span) == 0 {
		k.change(random)
	}
	best, highest := nobody, k.starved
	for i, p := range r.flight[:min(len(r.flight), rankWindow)] {
		priority := k.priority(p)
		if priority > highest && p.message != k.echo && (r.reaches(p) || !k.patient && r.mayLose(p)) {
			best, highest = i, priority
		}
	}
	if repeating && best != nobody {
		k.echo = r.flight[best].message
	}
	return best
}
