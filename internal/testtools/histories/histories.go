// Package histories makes seeded client histories for tests and benchmarks.
package histories

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
)

// Config describes a history whose clients are always busy. Without Stale or Garble it is valid.
type Config struct {
	Workload string // one of Workloads
	Seed     uint64
	Ops      int
	Clients  int
	Size     int     // values in a register, keys or accounts
	Info     float64 // the share of updates that time out
	Opening  int     // of each account; by default 12, so that many transfers would overdraw
	// Stale makes one read near the end return what was true long before.
	Stale bool
	// Garble is the share of operations that misbehave: they work on a past state,
	// or their effect is lost.
	Garble float64
}

// Workloads are the values of Config.Workload. "tuples" is kv with registers.
var Workloads = []string{"cas-register", "tuples", "kv", "multi-register", "mutex", "bank"}

// operation is a request. apply changes the state, and returns the completion's
// value and whether it succeeded.
type operation struct {
	f, key, value string
	reads         bool
	apply         func(state []string) (value string, ok bool)
}

type client struct {
	process int
	op      *operation
	outcome string // empty until the operation has been applied
	result  string
}

type generator struct {
	Config
	*rand.Rand
	out     *bufio.Writer
	state   []string
	past    [][]string
	late    []*operation // timed out, and yet to take effect
	started int
	lines   int

	staleState []string
	staleRead  *operation
}

// Write writes the history as EDN, with a map a line.
func Write(w io.Writer, c Config) error {
	g := &generator{Config: c, Rand: rand.New(rand.NewPCG(c.Seed, 1)), out: bufio.NewWriter(w)}
	g.state = g.opening()
	clients := make([]client, c.Clients)
	for i := range clients {
		clients[i].process = i
	}
	for busy := 0; busy > 0 || g.started < c.Ops; {
		if len(g.late) > 0 && g.IntN(20*c.Clients) == 0 {
			g.late[0].apply(g.state)
			g.late = g.late[1:]
		}
		switch one := &clients[g.IntN(len(clients))]; {
		case one.op == nil && g.started < c.Ops:
			g.invoke(one)
			busy++
		case one.op == nil:
		case one.outcome == "":
			g.apply(one)
		default:
			g.complete(one)
			busy--
		}
	}
	return g.out.Flush()
}

func (g *generator) invoke(c *client) {
	g.started++
	c.op, c.outcome = g.request(), ""
	if g.Stale {
		g.arrangeStaleRead(c)
	}
	g.line(c, "invoke", c.op.value)
}

// arrangeStaleRead notes the state at one point, and later picks a read to see it.
// A register is first given a value of its own, which no other write can explain.
func (g *generator) arrangeStaleRead(c *client) {
	switch readAt := g.Ops - g.Ops/50 - 1; {
	case g.started == readAt-20*g.Clients:
		g.staleState = slices.Clone(g.state)
		if g.Workload == "cas-register" {
			c.op = write(0, fmt.Sprint(g.Size))
			c.op.apply(g.staleState)
		}
	case g.started >= readAt && c.op.reads && g.staleRead == nil && g.staleState != nil:
		g.staleRead = c.op
	}
}

func (g *generator) apply(c *client) {
	state := g.state
	if g.Garble > 0 {
		g.past = append(g.past, slices.Clone(state))
		if g.Float64() < g.Garble {
			state = slices.Clone(g.past[max(0, len(g.past)-1-g.IntN(8))])
		}
	}
	if c.op == g.staleRead {
		state = g.staleState
	}
	if !c.op.reads && g.Float64() < g.Info {
		c.outcome, c.result = "info", c.op.value
		switch g.IntN(4) {
		case 0, 1:
			c.op.apply(state)
		case 2:
			if g.IntN(2) == 0 {
				g.late = append(g.late, c.op)
			}
		}
		return
	}
	var ok bool
	if c.result, ok = c.op.apply(state); ok {
		c.outcome = "ok"
	} else {
		c.outcome = "fail"
	}
}

func (g *generator) complete(c *client) {
	g.line(c, c.outcome, c.result)
	if c.op = nil; c.outcome == "info" {
		c.process += g.Clients
	}
}

func (g *generator) line(c *client, kind, value string) {
	fmt.Fprintf(g.out, "{:process %d, :type :%s, :f :%s, %s:value %s, :time %d, :index %d}\n",
		c.process, kind, c.op.f, c.op.key, value, 1_000_000_000+g.lines*52_387, g.lines)
	g.lines++
}
