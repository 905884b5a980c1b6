package twopc

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// fault changes what sound nodes write and send.
type fault struct {
	// unforced is a phase whose record is not forced, and forced the reverse.
	unforced, forced twopc.Phase
	// incoming rewrites a message before its receiver sees it.
	incoming func(m *modelMessage)
	// deaf nodes ignore their timers.
	deaf []spec.Node
}

type faultyNode struct {
	modelNode
	name  spec.Node
	fault fault `explore:"-"`
}

type faultyEffects struct {
	modelEffects
	fault
}

func (e faultyEffects) Force(r modelRecord)  { e.write(r, r.Phase != e.unforced) }
func (e faultyEffects) Append(r modelRecord) { e.write(r, r.Phase == e.forced) }

func (e faultyEffects) write(r modelRecord, force bool) {
	if force {
		e.modelEffects.Force(r)
	} else {
		e.modelEffects.Append(r)
	}
}

func withFault(options ModelOptions, f fault) (*model.Model[state], error) {
	return buildModel(options, func(name spec.Node) modelNode { return faultyNode{newNode(name, false), name, f} })
}

func (n faultyNode) Receive(from spec.Node, m modelMessage, out modelEffects) {
	if n.fault.incoming != nil {
		n.fault.incoming(&m)
	}
	n.modelNode.Receive(from, m, faultyEffects{out, n.fault})
}

func (n faultyNode) Timeout(timer twopc.Timer, out modelEffects) {
	if !slices.Contains(n.fault.deaf, n.name) {
		n.modelNode.Timeout(timer, out)
	}
}

func (n faultyNode) unwrap() modelNode { return n.modelNode }

func keepOnly(m *model.Model[state], property string) {
	m.Invariants = slices.DeleteFunc(m.Invariants, func(p predicate) bool { return p.Name != property })
	m.Liveness = slices.DeleteFunc(m.Liveness, func(p model.LeadsTo[state]) bool { return p.Name != property })
	if property != "Refinement" {
		m.StepInvariants = nil
	}
}

func TestEachPropertyCanFail(t *testing.T) {
	noIsYes := func(m *modelMessage) {
		if m.Vote == spec.No {
			m.Vote = spec.Yes
		}
	}
	for name, test := range map[string]struct {
		property string
		fault    fault
	}{
		"a read-only vote is not forced": {"Agreement", fault{unforced: twopc.Left}},
		"a no is not forced":             {"Agreement", fault{unforced: twopc.Refused}},
		"a no counts as yes":             {"Validity", fault{incoming: noIsYes}},
		"commit beside an abort":         {"Refinement", fault{incoming: noIsYes}},
		"a yes is not forced":            {"Durability", fault{unforced: twopc.Prepared}},
		"a commit is not forced":         {"Durability", fault{unforced: twopc.Committed}},
		"forgets an unforced commit":     {"Forgetting", fault{unforced: twopc.Committed}},
		"nobody asks again":              {"Termination", fault{deaf: []spec.Node{"p1", "p2"}}},
		"COMMIT is not sent again":       {"Cleanup", fault{deaf: []spec.Node{coordinatorName}}},
	} {
		t.Run(name, func(t *testing.T) {
			options := ModelOptions{Participants: 2, Crashes: 1, ReadOnly: true}
			if test.fault.deaf != nil {
				options = ModelOptions{Participants: 2, Losses: 2, Liveness: true}
			}
			m, err := withFault(options, test.fault)
			if err != nil {
				t.Fatal(err)
			}
			keepOnly(m, test.property)
			result, err := m.Explore(t.Context(), model.Options{})
			if err != nil || result.Violation == nil || result.Violation.Property != test.property {
				t.Errorf("%s did not fail: %v, %v", test.property, result.Verdict, err)
			}
		})
	}
}

func TestCrashesBetweenEffectsBreakNothing(t *testing.T) {
	m, err := NewModel(ModelOptions{Participants: 2, Crashes: 2, ReadOnly: true, Torn: true, Liveness: true})
	if err != nil {
		t.Fatal(err)
	}
	result, err := m.Explore(t.Context(), model.Options{})
	if err != nil || result.Verdict != spec.Valid || result.NeverTaken() != nil {
		t.Errorf("verdict %v, never taken %v, error %v", result.Verdict, result.NeverTaken(), err)
	}
}

func TestSizesOutOfRangeAreRefused(t *testing.T) {
	for _, participants := range []int{0, MaxParticipants + 1} {
		if _, err := NewStrawmanModel(participants); err == nil {
			t.Errorf("no error for %d participants", participants)
		}
	}
}

// With everyone prepared and the coordinator down, two-phase commit blocks.
func ExampleNewModel() {
	m, _ := NewModel(ModelOptions{Participants: 2, Crashes: 1, CoordinatorMayStayDown: true})
	result, _ := m.Explore(context.Background(), model.Options{})
	moves := result.Violation.Trace.Moves
	fmt.Println(result.Violation.Property, "fails with", moves[len(moves)-1].After["phase"])
	// Output: Termination fails with (p1 :> "prepared" @@ p2 :> "prepared")
}
