package histories

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// Partitioned describes a history as a Jepsen test records it. Clients pause between operations.
// For half of every 20 seconds, two of the five nodes are cut off, and their clients time out.
// Such an update takes effect at once, or in a burst when the partition heals, or never.
type Partitioned struct {
	Workload string // cas-register, kv, multi-register or bank
	Seed     uint64
	Ops      int
	Clients  int
	Size     int           // keys or accounts; a register has 5 values unless Unique is set
	Unique   bool          // no value is written twice, as is always so for kv
	Think    time.Duration // a client's mean pause; by default 100 ms
	// Stale, if not zero, is the share of the run after which one read returns the state
	// of 20 updates before. Timed-out updates may still explain that.
	Stale float64
}

const (
	nodes, cutOffNodes = 5, 2
	// Times are in seconds. An operation takes two delays: to its effect, and back.
	meanDelay, timeout, period = 0.01, 1.0, 20.0
	// The shares of timed-out updates that take effect at once, and when the partition heals.
	appliedShare, lateShare = 0.3, 0.2
	staleBy                 = 20
	registerValues          = 5
)

type event struct {
	time float64
	run  func()
}

type cluster struct {
	Partitioned
	generator *generator
	now       float64
	events    []event // latest first
	cutOff    map[int][]int
	written   int
	// recent has the states after the latest updates that returned.
	recent [][]string
}

// Write writes the history as EDN, with a map a line.
func (p Partitioned) Write(w io.Writer) error {
	p.Think = cmp.Or(p.Think, 100*time.Millisecond)
	g := &generator{Workload: p.Workload, Size: p.Size, Opening: 100, Rand: rand.New(rand.NewPCG(p.Seed, 3)), out: bufio.NewWriter(w)}
	g.state = g.opening()
	c := &cluster{Partitioned: p, generator: g, cutOff: map[int][]int{}}
	for process := range p.Clients {
		c.pause(&client{process: process})
	}
	for len(c.events) > 0 {
		next := c.events[len(c.events)-1]
		c.events, c.now = c.events[:len(c.events)-1], next.time
		next.run()
	}
	return g.out.Flush()
}

func (c *cluster) after(delay float64, run func()) {
	place, _ := slices.BinarySearchFunc(c.events, c.now+delay, func(e event, time float64) int { return cmp.Compare(time, e.time) })
	c.events = slices.Insert(c.events, place, event{c.now + delay, run})
}

func (c *cluster) delay() float64 { return c.generator.ExpFloat64() * meanDelay }

func (c *cluster) pause(one *client) {
	c.after(c.generator.ExpFloat64()*c.Think.Seconds(), func() { c.call(one) })
}

func (c *cluster) call(one *client) {
	g := c.generator
	if g.started == c.Ops {
		return
	}
	g.started++
	op := c.request()
	one.op = op
	g.line(one, "invoke", op.value)
	if c.isCutOff(one) {
		c.timeOut(one)
		return
	}
	c.after(c.delay(), func() {
		result, ok := op.apply(g.state)
		state := slices.Clone(g.state)
		c.after(c.delay(), func() { c.complete(one, result, ok, state) })
	})
}

func (c *cluster) isCutOff(one *client) bool {
	era := int(c.now / period)
	if c.cutOff[era] == nil {
		c.cutOff[era] = c.generator.Perm(nodes)[:cutOffNodes]
	}
	return math.Mod(c.now, period) >= period/2 && slices.Contains(c.cutOff[era], one.process%c.Clients%nodes)
}

func (c *cluster) timeOut(one *client) {
	g, op := c.generator, one.op
	apply := func() { op.apply(g.state) }
	switch draw := g.Float64(); {
	case draw < appliedShare:
		c.after(c.delay(), apply)
	case draw < appliedShare+lateShare:
		c.after(period-math.Mod(c.now, period)+2*meanDelay*g.Float64(), apply)
	}
	c.after(timeout, func() {
		if op.reads && op.f != "txn" {
			g.line(one, "fail", op.value)
		} else {
			g.line(one, "info", op.value)
			one.process += c.Clients
		}
		c.pause(one)
	})
}

func (c *cluster) complete(one *client, result string, ok bool, state []string) {
	g, outcome := c.generator, "ok"
	switch {
	case !ok:
		outcome = "fail"
	case c.Stale == 0:
	case !one.op.reads:
		c.recent = append(c.recent[max(0, len(c.recent)-staleBy):], state)
	case float64(g.started) >= c.Stale*float64(c.Ops) && len(c.recent) > 0:
		if stale, _ := one.op.apply(c.recent[0]); stale != result {
			result, c.Stale = stale, 0
		}
	}
	g.line(one, outcome, result)
	c.pause(one)
}

func (c *cluster) value() string {
	if c.written++; c.Unique || c.Workload == "kv" {
		return strconv.Itoa(c.written)
	}
	return strconv.Itoa(c.generator.IntN(registerValues))
}

func (c *cluster) request() *operation {
	const putShare = 0.02
	g := c.generator
	key, reads := g.IntN(c.Size), g.IntN(2) == 0
	switch {
	case c.Workload == "bank":
		return g.bank(key)
	case c.Workload == "multi-register":
		keys, written := g.Perm(c.Size)[:1+g.IntN(min(3, c.Size))], make([]string, 3)
		for i := range keys {
			if g.IntN(2) == 0 {
				written[i] = c.value()
			}
		}
		return g.transactionOn(keys, written)
	case c.Workload == "kv" && reads:
		return textOperation("get", key, "")
	case c.Workload == "kv" && g.Float64() < putShare:
		return textOperation("put", key, fmt.Sprintf("x%s ", c.value()))
	case c.Workload == "kv":
		return textOperation("append", key, fmt.Sprintf("x%s ", c.value()))
	case reads:
		return read(0)
	case g.IntN(2) == 0:
		return write(0, c.value())
	}
	from, to := c.value(), c.value()
	if c.Unique {
		from = g.state[0]
	}
	return swap(0, "cas", "["+from+" "+to+"]", from, to)
}

// Hard are the kinds of history on which a search that only goes forward in time gets stuck.
var Hard = []struct {
	Name string
	Partitioned
}{
	{"bank, 5 clients, 20,000 operations", Partitioned{Workload: "bank", Size: 8, Clients: 5, Ops: 20_000}},
	{"bank, 30 clients, 5,000", Partitioned{Workload: "bank", Size: 8, Clients: 30, Ops: 5_000}},
	{"bank, 10 clients, 10,000, a stale read", Partitioned{Workload: "bank", Size: 8, Clients: 10, Ops: 10_000, Stale: 0.7}},
	{"5 registers, 30 clients, 5,000", Partitioned{Workload: "multi-register", Size: 5, Clients: 30, Ops: 5_000}},
	{"10 registers, unique values, 20 clients, 30,000", Partitioned{Workload: "multi-register", Size: 10, Unique: true, Clients: 20, Ops: 30_000}},
	{"appends, 50 clients, 10,000", Partitioned{Workload: "kv", Size: 1, Clients: 50, Ops: 10_000, Think: 10 * time.Millisecond}},
}
