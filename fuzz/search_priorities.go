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
	// holdsUndeliverable keeps messages for a node that is down or cut off, instead of losing them.
	holdsUndeliverable bool
	// clockSkew ranks the timers of different nodes too, instead of going by virtual time.
	clockSkew bool
	// maxCopyAge, if not 0, holds each copy of a message until a random number
	// of later messages, up to this one, have been sent.
	maxCopyAge uint64
}

type rankBy uint8

const (
	byMessage rankBy = iota
	byChannel
	byReceiver
	bySender
	// byLink gives a reply the priority of its request.
	byLink
)

var rankings = [...]rankBy{byMessage, byMessage, byMessage, byChannel, byChannel, byReceiver, bySender, byMessage}

// rankWindow bounds the cost of a step: only this many of the oldest messages are ranked.
const rankWindow = 48

func (k *ranking) begin(random *rand.Rand) {
	k.by = rankings[random.IntN(len(rankings))]
	k.starved = math.MaxUint64 / 10 * random.Uint64N(4)
	k.span = 8 << random.IntN(4)
	k.holdsUndeliverable = random.IntN(2) == 0
	k.maxCopyAge = 0
	k.clockSkew = random.IntN(2) == 0
	k.change(random)
}

func (k *ranking) change(random *rand.Rand) { k.salt = random.Uint64() }

func (k *ranking) priority(p packet) uint64 {
	key := uint64(p.message)
	switch k.by {
	case byChannel:
		key = uint64(p.from)<<32 | uint64(p.to)
	case byLink:
		key = uint64(min(p.from, p.to))<<32 | uint64(max(p.from, p.to))
	case byReceiver:
		key = uint64(p.to)
	case bySender:
		key = uint64(p.from)
	}
	return k.rank(key)
}

func (k *ranking) rank(key uint64) uint64 { return mix(mix(0, k.salt^key), key) }

// repeatedBelow starves most copies of a message: a duplicate does most harm when it comes late.
const repeatedBelow = math.MaxUint64 / 2

// firstPacket returns the packet to deliver, or none if all must wait. Those for the stalled node wait.
func (k *ranking) firstPacket(r *Run, stalled int, random *rand.Rand) int {
	// Priorities often change after a restart, since old messages then expose what the node has lost.
	if random.IntN(k.span) == 0 || r.current.do == restart && random.IntN(2) == 0 {
		k.change(random)
	}
	best, highest := none, k.starved
	ranked := 0
	for i, p := range r.inFlight {
		if int(p.to) == stalled || p.repeated && k.holdsCopy(p, r.inFlight[len(r.inFlight)-1]) {
			continue
		}
		if ranked++; ranked > rankWindow {
			break
		}
		priority := k.priority(p)
		if priority > highest && (!p.repeated || priority > repeatedBelow) && (r.deliverable(p) || !k.holdsUndeliverable && r.mayLose(p)) {
			best, highest = i, priority
		}
	}
	return best
}

func (k *ranking) holdsCopy(p, newest packet) bool {
	return k.maxCopyAge > 0 && uint64(newest.message-p.message) < mix(1, uint64(p.message))>>32%k.maxCopyAge
}

// firstTimer returns the node whose timer is to run out, or none if there is no timer.
func (k *ranking) firstTimer(r *Run) int {
	best, highest := none, uint64(0)
	for i := range r.nodes {
		nextTimer := r.nodes[i].nextTimer
		priority := uint64(never - nextTimer)
		if k.clockSkew && nextTimer != never {
			priority = k.rank(uint64(nextTimer) + uint64(i))
		}
		if priority > highest {
			best, highest = i, priority
		}
	}
	return best
}
