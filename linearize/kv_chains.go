package linearize

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// A get shows the last put and every append since, in order. If no text is written twice, the
// gets therefore sort the operations into chains, each of which must stay together: a put, its appends,
// and the gets between them. An update that no get shows is a chain of its own, since some put
// comes next. What is left is to order the chains by real time, which needs no search (Gibbons and Korach).

type stringOps = []search.Op[stringOp]

// chain is the operations from one put, or from the first state, up to the next put.
type chain struct {
	text  string // the longest that a get saw
	steps []chainStep
	// firstReturn and lastCall are the operations with the earliest return and the latest call.
	firstReturn, lastCall int32
}

// chainStep is a put or an append, with the gets that saw it last.
type chainStep struct {
	update  int32 // -1 for the first state
	end     int   // of its text in the chain's
	shownBy int32 // a get that shows it
	gets    []int32
}

type chainBuilder struct {
	ops   stringOps
	guard *search.Guard
	// puts and appends are in order of call, by text. The lengths are those of the texts.
	puts, appends             map[string][]int32
	putLengths, appendLengths []int
	first                     *chain
	chainOf                   map[int32]*chain // by put
	used                      []bool
	// suspects are the operations that the get in hand was found to contradict.
	suspects []int32
}

func chainHeuristic(init string) func(stringOps, *search.Guard) search.Heuristic {
	return func(ops stringOps, guard *search.Guard) search.Heuristic {
		b := chainBuilder{ops: ops, guard: guard, chainOf: map[int32]*chain{}, used: make([]bool, len(ops))}
		b.first = &chain{text: init, steps: []chainStep{{update: -1, end: len(init), shownBy: -1}}, firstReturn: -1, lastCall: -1}
		b.puts, b.putLengths = indexByText(ops, Overwrites)
		b.appends, b.appendLengths = indexByText(ops, Succeeds)
		guess := b.guess()
		guess.Suspects = slices.DeleteFunc(guess.Suspects, func(i int32) bool { return i < 0 })
		return func(int) search.Guess { return guess }
	}
}

func indexByText(ops stringOps, effect Effect) (byText map[string][]int32, longestFirst []int) {
	byText, lengths := map[string][]int32{}, map[int]bool{}
	for i := range ops {
		if text := ops[i].Value.text; ops[i].Effect == effect && (text != "" || effect == Overwrites) {
			byText[text], lengths[len(text)] = append(byText[text], int32(i)), true
		}
	}
	return byText, slices.SortedFunc(maps.Keys(lengths), func(a, b int) int { return b - a })
}

func (b *chainBuilder) guess() search.Guess {
	for i := range b.ops {
		if b.guard.Stopped() {
			return search.Guess{}
		}
		if b.ops[i].Effect == Reads && !b.addGet(int32(i)) {
			return search.Guess{Suspects: append(b.suspects, int32(i))}
		}
	}
	var chains []*chain
	for i := range b.ops {
		if c := b.chainOf[int32(i)]; c != nil {
			chains = append(chains, c)
		} else if op := &b.ops[i]; !b.used[i] && op.Effect != Reads && op.Need == search.Required {
			chains = append(chains, &chain{steps: []chainStep{{update: int32(i), shownBy: -1}}})
		}
	}
	for _, c := range chains {
		b.measure(c)
	}
	// A chain goes where its first operation returns or its last is called, whichever is earlier.
	slices.SortStableFunc(chains, func(x, y *chain) int {
		xFrom, xTo := b.zone(x)
		yFrom, yTo := b.zone(y)
		return cmp.Or(cmp.Compare(xFrom, yFrom), cmp.Compare(xTo, yTo))
	})
	return b.concatenate(append([]*chain{b.first}, chains...))
}

func (b *chainBuilder) zone(c *chain) (from, to int64) {
	return min(b.ops[c.firstReturn].Return, b.ops[c.lastCall].Call), b.ops[c.lastCall].Call
}

func (b *chainBuilder) measure(c *chain) {
	c.firstReturn, c.lastCall = c.steps[0].update, c.steps[0].update
	for _, step := range c.steps {
		for _, i := range append([]int32{step.update}, step.gets...) {
			if b.ops[i].Return < b.ops[c.firstReturn].Return {
				c.firstReturn = i
			}
			if b.ops[i].Call > b.ops[c.lastCall].Call {
				c.lastCall = i
			}
		}
	}
}

// concatenate returns the order, or else the operations that break real time in it.
func (b *chainBuilder) concatenate(chains []*chain) search.Guess {
	order := make([]int32, 0, len(b.ops))
	latestCall := int64(math.MinInt64)
	var latest [4]int32 // that operation, with those that tie it to its place
	for _, c := range chains {
		for _, step := range c.steps {
			for _, i := range append([]int32{step.update}, step.gets...) {
				if i < 0 {
					continue
				}
				if b.ops[i].Return < latestCall {
					return search.Guess{Suspects: append(latest[:], c.steps[0].update, step.shownBy, c.lastCall, i)}
				}
				if order = append(order, i); b.ops[i].Call > latestCall {
					latestCall, latest = b.ops[i].Call, [4]int32{c.steps[0].update, step.shownBy, c.firstReturn, i}
				}
			}
		}
	}
	return search.Guess{Order: order}
}

// addGet puts a get into the chain that its text starts with.
func (b *chainBuilder) addGet(get int32) bool {
	b.suspects = b.suspects[:0]
	text := b.ops[get].Value.text
	for _, length := range b.putLengths {
		if length > len(text) {
			continue
		}
		for _, put := range slices.Backward(b.calledBefore(b.puts[text[:length]], get)) {
			c := b.chainOf[put]
			if c == nil {
				c = &chain{text: text[:length], steps: []chainStep{{update: put, end: length, shownBy: get}}}
			}
			if b.join(c, get) {
				b.chainOf[put] = c
				return true
			}
		}
	}
	return strings.HasPrefix(text, b.first.text[:b.first.steps[0].end]) && b.join(b.first, get)
}

func (b *chainBuilder) calledBefore(updates []int32, get int32) []int32 {
	return updates[:sort.Search(len(updates), func(k int) bool { return b.ops[updates[k]].Call > b.ops[get].Return })]
}

// join adds a get to a chain, and extends the chain if the get saw more.
func (b *chainBuilder) join(c *chain, get int32) bool {
	text := b.ops[get].Value.text
	if strings.HasPrefix(text, c.text) && b.extend(c, get, map[int]bool{}) {
		c.text = text
	}
	k, found := slices.BinarySearchFunc(c.steps, len(text), func(step chainStep, end int) int { return step.end - end })
	if !found || !strings.HasPrefix(c.text, text) {
		b.suspects = append(b.suspects, c.steps[0].update, c.steps[len(c.steps)-1].shownBy)
		return false
	}
	c.steps[k].gets = append(c.steps[k].gets, get)
	return true
}

// extend splits the rest of a get's text into appends. Failed has the offsets from which that can't be done.
func (b *chainBuilder) extend(c *chain, get int32, failed map[int]bool) bool {
	start, text := c.steps[len(c.steps)-1].end, b.ops[get].Value.text
	if start == len(text) || failed[start] {
		return !failed[start]
	}
	for _, length := range b.appendLengths {
		if start+length > len(text) {
			continue
		}
		candidates := b.calledBefore(b.appends[text[start:start+length]], get)
		k := len(candidates) - 1
		for k >= 0 && b.used[candidates[k]] {
			k--
		}
		if k < 0 {
			continue
		}
		b.used[candidates[k]], c.steps = true, append(c.steps, chainStep{update: candidates[k], end: start + length, shownBy: get})
		if b.extend(c, get, failed) {
			return true
		}
		b.used[candidates[k]], c.steps = false, c.steps[:len(c.steps)-1]
	}
	failed[start] = true
	return false
}
