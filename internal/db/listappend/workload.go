package listappend

import (
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	maxSteps = 4
	// appendsPerKey keeps reads short: a list that is this long is replaced by a new one.
	appendsPerKey = 32
)

// step is an append of element, or a read if element is 0.
type step struct{ key, element int }

// workload deals out random transactions to concurrent clients.
type workload struct {
	mutex   sync.Mutex
	random  *rand.Rand
	servers int
	// active holds the latest append to each list in use.
	active      []step
	dealt, most int
}

func newWorkload(options Options) *workload {
	w := &workload{random: rand.New(rand.NewPCG(options.Seed, 0)), servers: len(options.Servers), most: options.Txns}
	for key := range options.Keys {
		w.active = append(w.active, step{key: key})
	}
	return w
}

// next returns a transaction and its number, or no steps when there are no more. Each
// visits the servers in the same order, so that no deadlock spans two of them.
func (w *workload) next() (number int, steps []step) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.dealt == w.most {
		return 0, nil
	}
	w.dealt++
	for range 1 + w.random.IntN(maxSteps) {
		list := &w.active[w.random.IntN(len(w.active))]
		if w.random.IntN(2) == 0 {
			steps = append(steps, step{key: list.key})
			continue
		}
		list.element++
		if steps = append(steps, *list); list.element == appendsPerKey {
			// The new list is on the same server.
			*list = step{key: list.key + len(w.active)*w.servers}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.key%w.servers - b.key%w.servers })
	return w.dealt, steps
}
