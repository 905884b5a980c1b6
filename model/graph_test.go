package model

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults, which flags on the command line replace.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// nodes is a set of the states of a graph.
type nodes uint8

func (n nodes) has(state uint8) bool { return n>>state&1 != 0 }

type arc struct {
	From, To uint8
	Action   Action
}

// graph is a model small enough to judge by brute force.
type graph struct {
	Size uint8
	Init []uint8
	Arcs []arc
}

const graphActions = 4

func drawGraph(t *rapid.T) graph {
	g := graph{Size: rapid.Uint8Range(1, 7).Draw(t, "size")}
	// The remainder evens out rapid's taste for small numbers.
	state := rapid.Map(rapid.Uint16(), func(n uint16) uint8 { return uint8(n % uint16(g.Size)) })
	g.Init = rapid.SliceOfN(state, 1, 2).Draw(t, "init")
	g.Arcs = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) arc {
		return arc{state.Draw(t, "from"), state.Draw(t, "to"), Action(rapid.Uint16().Draw(t, "action") % graphActions)}
	}), 2*int(g.Size), 4*int(g.Size)).Draw(t, "arcs")
	return g
}

func drawNodes(t *rapid.T, label string) nodes { return nodes(rapid.Uint8().Draw(t, label)) }

func (g graph) model() *Model[uint8] {
	m := &Model[uint8]{Name: "graph", Init: g.Init, Next: func(state uint8, out *Successors[uint8]) {
		for i, a := range g.Arcs {
			if a.From == state {
				out.Add(Step{Action: a.Action, Detail: uint32(i)}, a.To)
			}
		}
	}}
	for action := range graphActions {
		m.Actions = append(m.Actions, fmt.Sprint("A", action))
	}
	m.Describe = func(_ uint8, step Step) string { return fmt.Sprint(step.Detail) }
	return m
}

// image is where one step leads from a set of states.
func (g graph) image(from nodes) (to nodes) {
	for _, a := range g.Arcs {
		if from.has(a.From) {
			to |= 1 << a.To
		}
	}
	return to
}

func (g graph) first() (first nodes) {
	for _, state := range g.Init {
		first |= 1 << state
	}
	return first
}

// arcsOf reads a trace back as arcs, and fails unless they form a path.
func (g graph) arcsOf(t *rapid.T, trace Trace) (states []uint8, arcs []arc) {
	states = []uint8{g.Init[trace.Init]}
	for _, move := range trace.Moves {
		var i int
		if _, err := fmt.Sscan(move.Description, &i); err != nil || g.Arcs[i].From != top(states) {
			t.Fatalf("step %q does not leave state %d", move.Description, top(states))
		}
		states, arcs = append(states, g.Arcs[i].To), append(arcs, g.Arcs[i])
	}
	return states, arcs
}

// fatal is what *testing.T and *rapid.T share.
type fatal interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustReplay(t fatal, m Explorable, violation *Violation) {
	t.Helper()
	trace, again, err := m.Replay(violation.Trace.Schedule())
	if err != nil || again == nil || again.Property != violation.Property || len(trace.Moves) != len(violation.Trace.Moves) {
		t.Fatalf("replay of %+v gave %+v, %v", violation, again, err)
	}
}
