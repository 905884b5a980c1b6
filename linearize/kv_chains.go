package linearize

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

type stringOps = []search.Op[stringOp]

// textChain is a put and its appends. A get shows the last put and every append since, in order.
type textChain struct {
	chain
	text string // the longest that a get saw
	ends []int  // of each step's text in it
}

func newTextChain(text string, put, shownBy int32) *textChain {
	return &textChain{chain{steps: []chainStep{{update: put, shownBy: shownBy}}}, text, []int{len(text)}}
}

// chainBuilder splits the gets' texts into puts and appends. Where a text is written twice, it guesses.
type chainBuilder struct {
	ops   stringOps
	guard *search.Guard
	// puts and appends are in order of call, by text. The lengths are those of the texts.
	puts, appends             map[string][]int32
	putLengths, appendLengths []int
	first                     *textChain
	chainOf                   map[int32]*textChain // by put
	used                      []bool
	// suspects are the operations that the get in hand was found to contradict.
	suspects []int32
}

func textHeuristic(init string) func(stringOps, *search.Guard) search.Heuristic {
	return func(ops stringOps, guard *search.Guard) search.Heuristic {
		b := chainBuilder{ops: ops, guard: guard, chainOf: map[int32]*textChain{}, used: make([]bool, len(ops))}
		b.first = newTextChain(init, none, none)
		b.puts, b.putLengths = indexByText(ops, Overwrites)
		b.appends, b.appendLengths = indexByText(ops, Succeeds)
		return always(b.guess())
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
			return suspect(append(b.suspects, int32(i))...)
		}
	}
	chains := []*chain{&b.first.chain}
	for i := range b.ops {
		if c := b.chainOf[int32(i)]; c != nil {
			chains = append(chains, &c.chain)
		} else if op := &b.ops[i]; !b.used[i] && op.Effect != Reads && op.Need == search.Required {
			chains = append(chains, &chain{steps: []chainStep{{update: int32(i), shownBy: none}}})
		}
	}
	return orderChains(b.ops, chains)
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
				c = newTextChain(text[:length], put, get)
			}
			if b.join(c, get) {
				b.chainOf[put] = c
				return true
			}
		}
	}
	return strings.HasPrefix(text, b.first.text[:b.first.ends[0]]) && b.join(b.first, get)
}

func (b *chainBuilder) calledBefore(updates []int32, get int32) []int32 {
	return updates[:sort.Search(len(updates), func(k int) bool { return b.ops[updates[k]].Call > b.ops[get].Return })]
}

// join adds a get to a chain, and extends the chain if the get saw more.
func (b *chainBuilder) join(c *textChain, get int32) bool {
	text := b.ops[get].Value.text
	if strings.HasPrefix(text, c.text) && b.extend(c, get, map[int]bool{}) {
		c.text = text
	}
	k, found := slices.BinarySearch(c.ends, len(text))
	if !found || !strings.HasPrefix(c.text, text) {
		b.suspects = append(b.suspects, c.steps[0].update, c.steps[len(c.steps)-1].shownBy)
		return false
	}
	c.steps[k].reads = append(c.steps[k].reads, get)
	return true
}

// extend splits the rest of a get's text into appends. Failed has the offsets from which that can't be done.
func (b *chainBuilder) extend(c *textChain, get int32, failed map[int]bool) bool {
	start, text := c.ends[len(c.ends)-1], b.ops[get].Value.text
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
		b.used[candidates[k]] = true
		c.steps, c.ends = append(c.steps, chainStep{update: candidates[k], shownBy: get}), append(c.ends, start+length)
		if b.extend(c, get, failed) {
			return true
		}
		b.used[candidates[k]] = false
		c.steps, c.ends = c.steps[:len(c.steps)-1], c.ends[:len(c.ends)-1]
	}
	failed[start] = true
	return false
}
