package mirror

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model"
)

func dumpText(t *testing.T, text string) source {
	return func(state stateFunc, edge edgeFunc) error {
		return readDump(t.Context(), strings.NewReader(text), state, edge)
	}
}

const smallDump = `strict digraph DiskGraph {
nodesep=0.35;
subgraph cluster_graph {
color="white";
5 [label="x = \"a -> b\"",style = filled]
5 -> 5 [label="Stay",color="black",fontcolor="black"];
5 -> -7 [label="Go",color="black",fontcolor="black"];
-7 [label="x = { 2,\n  1 }"];
5 -> -7 [label="Go",color="black",fontcolor="black"];
5 -> -7 [label="Jump",color="black",fontcolor="black"];
-7 -> -7 [style="dashed"];
{rank = same; 5;}
}
}`

// newerDump is smallDump as TLC 1.8.0 writes it.
const newerDump = `strict digraph DiskGraph {
node [shape=box,style=rounded]
5 [label="x = \"a -> b\"",style = filled]
5 -> -7 [label="Go(p1,\"a\")",color="black",fontcolor="black"];
-7 [label="x = {2, 1}",tooltip="x = {2, 1}"];
5 -> -7 [label="Go(p2,\"a\")",color="black",fontcolor="black"];
5 -> -7 [label="Jump",color="black",fontcolor="black"];
-7 -> -7 [style="dashed",color="lightgray"];
}`

func TestBothVersionsOfTLCGiveTheSameGraph(t *testing.T) {
	older, olderErr := build(dumpText(t, smallDump))
	newer, newerErr := build(dumpText(t, newerDump))
	if olderErr != nil || newerErr != nil {
		t.Fatal(olderErr, newerErr)
	}
	if diff := cmp.Diff(older.summary(), newer.summary()); diff != "" {
		t.Error(diff)
	}
}

func TestADumpKeepsParallelEdgesButNoLoopsOrRepeats(t *testing.T) {
	g, err := build(dumpText(t, smallDump))
	if err != nil {
		t.Fatal(err)
	}
	got := g.summary()
	want := &tlc.Summary{Initial: 1, States: 2, Edges: 2, Actions: map[string]int{"Go": 1, "Jump": 1}, Digest: got.Digest}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedDumpIsAnError(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{`{ 2,\n  1 }"];`, `{ 2,`, "line 8 of TLC's graph"},
		{`-7 [label`, `-8 [label`, "not both of those states"},
		{`-7 [label="Jump"`, `x [label="Jump"`, "line 10 of TLC's graph"},
	} {
		_, err := build(dumpText(t, strings.Replace(smallDump, test.old, test.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want %q", test.replacement, err, test.want)
		}
	}
}

func FuzzADumpEqualsItself(f *testing.F) {
	f.Add(smallDump)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := build(dumpText(t, text))
		if err != nil {
			return
		}
		second, _ := build(dumpText(t, text))
		if first.summary().Digest != second.summary().Digest || firstDifference(first, second) != nil {
			t.Error("two readings differ")
		}
	})
}

func TestADifferenceComesWithTheShortestPathToIt(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*model.Model[climb])
		want   string
	}{
		"a step": {lateSlipIsUp, `the spec and the Go code differ in step 4
  0. Init
     height = (a :> 0 @@ b :> 0)
     note = [empty |-> <<>>, rungs |-> {}, text |-> "a \"b\" \\n"]
  1. Up
     height = (a :> 1 @@ b :> 0)
     note = [empty |-> <<>>, rungs |-> {1}, text |-> "up"]
  2. Up
     height = (a :> 2 @@ b :> 0)
     note = [empty |-> <<>>, rungs |-> {1, 2}, text |-> "up"]
  3. Up
     height = (a :> 2 @@ b :> 1)
     note = [empty |-> <<>>, rungs |-> {1}, text |-> "up"]
only the spec: Slip
     height = (a :> 2 @@ b :> 0)
only the Go code: Up
     height = (a :> 2 @@ b :> 0)
`},
		"a first state": {func(m *model.Model[climb]) { m.Init = m.Init[:1] }, `the spec and the Go code have different first states
only the spec: Init
     height = (a :> 0 @@ b :> 0)
     note = [empty |-> <<>>, rungs |-> {}, text |-> "x -> y"]
`},
	} {
		t.Run(name, func(t *testing.T) {
			changed := climbModel()
			test.change(changed)
			var graphs [2]*graph
			for i, m := range []model.Explorable{climbModel(), changed} {
				var err error
				if graphs[i], err = build(explored(t.Context(), m, model.Options{})); err != nil {
					t.Fatal(err)
				}
			}
			d := firstDifference(graphs[0], graphs[1])
			text, err := d.explain(graphs[0], graphs[1])
			if diff := cmp.Diff(test.want, d.String()+"\n"+text); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}
