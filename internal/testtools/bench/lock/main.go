// Command lock measures how the cost of ref/lock grows, with detection on, when
// a queue or a chain of waits is ten times as long. It fails above 15 times.
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/spec"
)

const (
	growth       = 10
	allowedRatio = 15
)

// A shape leaves every transaction but the first waiting. Transaction i has lock
// i to itself.
type shape struct {
	name  string
	build func(w *workload)
}

var shapes = []shape{
	{"writers on one lock", func(w *workload) {
		for i := range w.txns {
			w.ask(i, 0, spec.X)
		}
	}},
	{"readers and writers on one lock, each holding another", func(w *workload) {
		for i := range w.txns {
			w.ask(i, i, spec.X)
			w.ask(i, 0, []spec.Mode{spec.X, spec.S, spec.S}[i%3])
		}
	}},
	{"chain, growing at its waiting end", func(w *workload) {
		w.holdOwnLocks()
		for i := 1; i < len(w.txns); i++ {
			w.ask(i, i-1, spec.X)
		}
	}},
	{"chain, growing at its running end", func(w *workload) {
		w.holdOwnLocks()
		for i := len(w.txns) - 1; i > 0; i-- {
			w.ask(i, i-1, spec.X)
		}
	}},
}

type workload struct {
	table  *lock.Table
	txns   []spec.Txn
	locks  []spec.Lock
	events [spec.EventEnd]int
}

func newWorkload(n int) *workload {
	w := &workload{}
	for i := range n {
		w.txns = append(w.txns, spec.Txn("t"+strconv.Itoa(i)))
		w.locks = append(w.locks, spec.Lock("row"+strconv.Itoa(i)))
	}
	return w
}

func (w *workload) Emit(event spec.Event) { w.events[event.Kind]++ }

func (w *workload) ask(txn, row int, mode spec.Mode) {
	w.table.Acquire(w.txns[txn], w.locks[row], mode, w)
}

func (w *workload) holdOwnLocks() {
	for i := range w.txns {
		w.ask(i, i, spec.X)
	}
}

// time is the mean time to build a shape in a new table and to let it drain.
func (w *workload) time(s shape, repeats int) time.Duration {
	start := time.Now()
	for range repeats {
		w.table = lock.NewTable("db", lock.Options{Detect: true})
		clear(w.events[:])
		s.build(w)
		for _, txn := range w.txns {
			w.table.Release(txn, w)
		}
		if w.events[spec.EventWait] != len(w.txns)-1 || w.events[spec.EventVictim] != 0 {
			panic("the workload is not the shape that it claims: " + s.name)
		}
	}
	return time.Since(start) / time.Duration(repeats)
}

func main() {
	n := flag.Int("n", 1000, "the smaller number of transactions")
	rounds := flag.Int("rounds", 20, "rounds, of which the fastest counts")
	flag.Parse()

	small, large := newWorkload(*n), newWorkload(*n*growth)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "shape\t%d\t%d\tratio\n", len(small.txns), len(large.txns))
	worst := 0.0
	for _, s := range shapes {
		fewer, more := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
		for range *rounds {
			// Both sizes do as much work in a round, and so share in garbage collection.
			fewer, more = min(fewer, small.time(s, 3*growth)), min(more, large.time(s, 3))
		}
		ratio := float64(more) / float64(fewer)
		worst = max(worst, ratio)
		fmt.Fprintf(table, "%s\t%v\t%v\t%.1f\n", s.name, fewer.Round(time.Microsecond), more.Round(time.Microsecond), ratio)
	}
	table.Flush()
	if worst > allowedRatio {
		fmt.Fprintf(os.Stderr, "a ratio is above %d\n", allowedRatio)
		os.Exit(1)
	}
}
