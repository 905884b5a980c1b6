package cluster_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

var evenOdds = cluster.Odds{Deliver: 1, Repeat: 1, Timeout: 1, Crash: 1, Restart: 1, Lose: 1}

// visibleScribes shows all of a node in its view, and names each action by its kind of input.
func visibleScribes(text string) config {
	c := scribes(text)
	c.Network = cluster.Repeating
	c.View = func(m cluster.Machine[string, string, ref.None]) string {
		return fmt.Sprint(m.Node, m.Log, m.Unforced)
	}
	c.Label = func(_, _ *string, input cluster.Input[string, ref.None]) (model.Action, bool) {
		return model.Action(input.Kind), true
	}
	return c
}

var actionNames = []string{"Deliver", "Timeout", "Prompt", "Crash", "Restart", "Lose"}

func show(c *cluster.Cluster[string, string, ref.None, string], s cluster.State) string {
	var inbox []string
	for _, envelope := range c.Inbox(s, 1) {
		inbox = append(inbox, envelope.Message)
	}
	slices.Sort(inbox)
	return fmt.Sprintf("%s %s %q %d %d %d", *c.View(s, 0), *c.View(s, 1), inbox, s.Crashes, s.Losses, s.Ghost)
}

// simulatedRun spells each step with the states on both sides of it.
func simulatedRun(config config, seed uint64) (steps []string) {
	c, before := cluster.New(config), ""
	for action, state := range c.Simulate(rand.New(rand.NewPCG(seed, 0)), evenOdds) {
		after := show(c, state)
		if before != "" {
			steps = append(steps, before+" "+actionNames[action]+" "+after)
		}
		before = after
	}
	return steps
}

// exploredSteps has every step of the model, spelled as simulatedRun does.
func exploredSteps(t *testing.T, config config) map[string]bool {
	t.Helper()
	c := cluster.New(config)
	m, err := c.Model("scribes", actionNames)
	if err != nil {
		t.Fatal(err)
	}
	m.Variables = func(s cluster.State) value.State { return value.State{"all": value.Value(show(c, s))} }
	nodes := map[int]model.Node{}
	err = m.Walk(t.Context(), model.Options{Workers: 1}, func(node model.Node) error {
		node.Edges = slices.Clone(node.Edges)
		nodes[node.ID] = node
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	steps := map[string]bool{}
	for _, from := range nodes {
		for _, edge := range from.Edges {
			if edge.To != from.ID {
				steps[fmt.Sprint(from.Variables["all"], " ", value.Value(edge.Action), " ", nodes[edge.To].Variables["all"])] = true
			}
		}
	}
	return steps
}

func TestSimulatedRunsTakeJustTheStepsThatTheExplorerFinds(t *testing.T) {
	for name, test := range map[string]struct {
		text   string
		change func(*config)
	}{
		"repeats and reordering": {"xy", func(*config) {}},
		"a crash":                {"x", func(c *config) { c.MaxCrashes = 1 }},
		"forced records":         {"X", func(c *config) { c.MaxCrashes = 1 }},
		"choices":                {"x", func(c *config) { c.Choices = func(string) []string { return []string{"p", "q"} } }},
		"a step that is ruled out leaves no trace": {"xy", func(c *config) {
			c.Observe = func(from, _ cluster.State, move *cluster.Move[string, ref.None, string]) (cluster.Ghost, bool) {
				return 1, from.Ghost == 1 || move.Input.Message == "y"
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c := visibleScribes(test.text)
			test.change(&c)
			simulated := map[string]bool{}
			for seed := range uint64(1000) {
				for _, step := range simulatedRun(c, seed) {
					simulated[step] = true
				}
			}
			got, want := slices.Sorted(maps.Keys(simulated)), slices.Sorted(maps.Keys(exploredSteps(t, c)))
			if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
				t.Errorf("%d steps (-explored +simulated):\n%s", len(got), diff)
			}
		})
	}
}

// A run loses only messages that have not arrived yet, so it takes fewer steps than the explorer.
func TestSimulatedLossesAreTheExplorers(t *testing.T) {
	c := visibleScribes("xy")
	c.MaxLosses = 1
	explored, losses := exploredSteps(t, c), 0
	for seed := range uint64(100) {
		for _, step := range simulatedRun(c, seed) {
			if losses += strings.Count(step, "Lose"); !explored[step] {
				t.Fatalf("the explorer has no step %s", step)
			}
		}
	}
	if losses == 0 {
		t.Error("no message was lost")
	}
}

func TestASeedRepeatsItsRunWithMoreNodesThanCanBeExplored(t *testing.T) {
	c := visibleScribes("xYz")
	c.MaxCrashes, c.MaxLosses = 20, 1
	for i := range cluster.MaxNodes {
		c.Nodes = append(c.Nodes, spec.Node(fmt.Sprint("idle", i)))
	}
	run := simulatedRun(c, 1)
	if !slices.Equal(run, simulatedRun(c, 1)) || slices.Equal(run, simulatedRun(c, 2)) {
		t.Errorf("the seed does not decide the run:\n%s", strings.Join(run, "\n"))
	}
}
