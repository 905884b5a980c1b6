package mirror

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model/value"
)

// key stands for a state of the spec: it is the hash of its canonical text.
type key [16]byte

func keyOf(state value.State) key { return xxh3.HashString128(state.String()).Bytes() }

func (k key) compare(other key) int { return bytes.Compare(k[:], other[:]) }

// source tells of a graph's states and edges, by ids of its own, in any order.
// Graphs keep no state's text, so a source is read again to print a difference.
type source func(state stateFunc, edge edgeFunc) error

// graph is a state graph over the variables of a spec. It has no self-loops,
// since TLA+ can't tell a step that changes nothing from no step at all.
type graph struct {
	source source
	// initial and the steps from each state are sorted, with no repeats.
	initial []key
	steps   map[key][]step
}

type step struct {
	action string
	to     key
}

func (s step) compare(other step) int {
	return cmp.Or(cmp.Compare(s.action, other.action), s.to.compare(other.to))
}

// build merges the states of a source that have the same variables.
func build(from source) (*graph, error) {
	type edge struct {
		from, to int64
		action   string
	}
	var edges []edge
	keys := map[int64]key{}
	g := &graph{source: from, steps: map[key][]step{}}
	err := from(func(id int64, initial bool, variables value.State) {
		k := keyOf(variables)
		keys[id], g.steps[k] = k, nil
		if initial {
			g.initial = append(g.initial, k)
		}
	}, func(from, to int64, action string) {
		if from != to {
			edges = append(edges, edge{from, to, action})
		}
	})
	if err != nil {
		return nil, err
	}
	for _, e := range edges {
		from, knownFrom := keys[e.from]
		to, knownTo := keys[e.to]
		if !knownFrom || !knownTo {
			return nil, fmt.Errorf("the graph has an edge from %d to %d, but not both of those states", e.from, e.to)
		}
		if from != to {
			g.steps[from] = append(g.steps[from], step{e.action, to})
		}
	}
	slices.SortFunc(g.initial, key.compare)
	g.initial = slices.Compact(g.initial)
	for state, steps := range g.steps {
		slices.SortFunc(steps, step.compare)
		g.steps[state] = slices.Compact(steps)
	}
	return g, nil
}

func (g *graph) summary() *tlc.Summary {
	summary := &tlc.Summary{Initial: len(g.initial), States: len(g.steps), Actions: map[string]int{}}
	digest := sha256.New()
	var entry []byte
	for _, state := range slices.SortedFunc(maps.Keys(g.steps), key.compare) {
		_, initial := slices.BinarySearchFunc(g.initial, state, key.compare)
		entry = fmt.Appendf(append(entry[:0], state[:]...), "%t %d\n", initial, len(g.steps[state]))
		for _, s := range g.steps[state] {
			entry = append(append(append(entry, s.to[:]...), s.action...), '\n')
			summary.Edges++
			summary.Actions[s.action]++
		}
		digest.Write(entry)
	}
	summary.Digest = hex.EncodeToString(digest.Sum(nil))
	return summary
}
