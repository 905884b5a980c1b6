package cluster_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type (
	effects = ref.Effects[string, string, ref.None]
	config  = cluster.Config[string, string, ref.None, string]
)

// scribe passes each letter of a prompt on to "b", and logs the first three
// letters that it gets: capitals forced, and others not.
type scribe struct{ heard string }

func (s *scribe) Recover(log []string, _ effects) { s.heard = strings.Join(log, "") }
func (*scribe) Timeout(ref.None, effects)         {}

func (s *scribe) Receive(from spec.Node, text string, out effects) {
	for message := range strings.SplitSeq(text, "") {
		switch {
		case from == "":
			out.Send("b", message)
		case len(s.heard) == 3:
		case message < "a":
			s.heard += message
			out.Force(message)
		default:
			s.heard += message
			out.Append(message)
		}
	}
}

func scribes(text string) config {
	return config{
		Nodes:   []spec.Node{"a", "b"},
		NewNode: func(spec.Node) ref.Node[string, string, ref.None] { return &scribe{} },
		Starts:  [][]cluster.Envelope[string]{{{To: "a", Message: text}}},
		Network: cluster.Once,
		View:    func(m cluster.Machine[string, string, ref.None]) string { return strings.Join(m.Log, "") },
		Label:   func(_, _ *string, _ cluster.Input[string, ref.None]) (model.Action, bool) { return 0, true },
	}
}

// logsOfB lists what b's log can be once no message is on its way to it, or on a
// repeating network at any time.
func logsOfB(t *testing.T, config config) string {
	t.Helper()
	c := cluster.New(config)
	logs := map[string]bool{}
	m, err := c.Model("scribes", []string{"Step"})
	if err != nil {
		t.Fatal(err)
	}
	m.Invariants = []model.Predicate[cluster.State]{{Name: "Noted", Holds: func(s cluster.State) bool {
		if config.Network == cluster.Repeating || len(c.Inbox(s, 1)) == 0 {
			logs["<"+*c.View(s, 1)+">"] = true
		}
		return true
	}}}
	if _, err := m.Explore(t.Context(), model.Options{Workers: 1}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(slices.Sorted(maps.Keys(logs)), "")
}

func TestEachFaultAllowsJustItsBehaviours(t *testing.T) {
	for name, test := range map[string]struct {
		text   string
		change func(*config)
		want   string
	}{
		"reordering":     {"xy", func(*config) {}, "<xy><yx>"},
		"two copies":     {"xx", func(*config) {}, "<xx>"},
		"ordered":        {"xyx", func(c *config) { c.Network = cluster.Ordered }, "<xyx>"},
		"repeating":      {"x", func(c *config) { c.Network = cluster.Repeating }, "<><x><xx><xxx>"},
		"one loss":       {"xy", func(c *config) { c.MaxLosses = 1 }, "<x><xy><y><yx>"},
		"forced records": {"xYz", func(c *config) { c.Network, c.MaxCrashes = cluster.Ordered, 1 }, "<Yz><xY><xYz>"},
		"choices":        {"x", func(c *config) { c.Choices = func(string) []string { return []string{"p", "q"} } }, "<p><q>"},
		"torn step": {"x", func(c *config) {
			c.Choices, c.MaxCrashes, c.Torn = func(string) []string { return []string{"PQ"} }, 1, true
		}, "<P><PQ>"},
		"normalized": {"xy", func(c *config) {
			c.Normalize = func(e cluster.Envelope[string]) (cluster.Envelope[string], bool) { return e, e.Message != "x" }
		}, "<y>"},
		"ghost as a bound": {"xy", func(c *config) {
			c.Observe = func(from, _ cluster.State, move *cluster.Move[string, ref.None, string]) (cluster.Ghost, bool) {
				return 1, from.Ghost == 1 || move.Input.Message == "y"
			}
		}, "<yx>"},
	} {
		c := scribes(test.text)
		test.change(&c)
		if got := logsOfB(t, c); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestTooManyNodesAreRefused(t *testing.T) {
	c := scribes("")
	c.Nodes = make([]spec.Node, cluster.MaxNodes+1)
	if _, err := cluster.New(c).Model("scribes", nil); err == nil {
		t.Error("no error")
	}
}

func Example() {
	c := cluster.New(scribes("xy"))
	m, _ := c.Model("scribes", []string{"Receive"})
	m.Invariants = []model.Predicate[cluster.State]{{
		Name:  "InOrder",
		Holds: func(s cluster.State) bool { return !strings.HasPrefix(*c.View(s, 1), "y") },
	}}
	result, _ := m.Explore(context.Background(), model.Options{})
	fmt.Println(result.Violation.Property, "fails when", result.Violation.Trace.Moves[0].Description)
	// Output: InOrder fails when b receives y from a
}
