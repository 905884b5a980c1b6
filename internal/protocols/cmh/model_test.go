package cmh

import (
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/cmh/or"
	"github.com/lockstep/lockstep/ref/cmh/static"
	"github.com/lockstep/lockstep/spec"
)

// fault stands in for a sound site's Receive.
type fault func(site node, from spec.Node, m message, out effects)

type faultySite struct {
	node
	fault fault `explore:"-"`
}

func (f faultySite) Receive(from spec.Node, m message, out effects) { f.fault(f.node, from, m, out) }

func withFault[V any](config clusterConfig[V], f fault) clusterConfig[V] {
	newNode, view := config.NewNode, config.View
	config.NewNode = func(name spec.Node) node { return faultySite{newNode(name), f} }
	config.View = func(m machine) V {
		m.Node = m.Node.(faultySite).node
		return view(m)
	}
	return config
}

func drops[Kind message](site node, from spec.Node, m message, out effects) {
	if _, dropped := m.(Kind); !dropped {
		site.Receive(from, m, out)
	}
}

// returns sends each message of one kind back, so that it travels for ever.
func returns[Kind message](site node, from spec.Node, m message, out effects) {
	if _, returned := m.(Kind); returned {
		out.Send(from, m)
	} else {
		site.Receive(from, m, out)
	}
}

// repeats has the wrapper count twice what the site has sent.
func repeats[Site node](site node, from spec.Node, m message, out effects) {
	site.Receive(from, m, out)
	sent := site.(*countingSite[Site]).sent
	for m := range sent {
		sent[m] = 2
	}
}

func takesEveryProbeForItsOwn(site node, from spec.Node, m message, out effects) {
	if probe, ok := m.(static.Probe); ok {
		probe.Initiator = probe.Receiver
		m = probe
	}
	site.Receive(from, m, out)
}

func answersEveryQuery(site node, from spec.Node, m message, out effects) {
	if q, ok := m.(or.Query); ok {
		out.Send(from, or.Reply{Initiator: q.Initiator, Round: q.Round, From: q.To, To: q.From})
	} else {
		site.Receive(from, m, out)
	}
}

func mustBreak(t *testing.T, property string, m *model.Model[state], err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	only, _ := m.Only([]string{property})
	if result, err := only.Explore(t.Context(), model.Options{}); err != nil || result.Verdict != spec.Invalid {
		t.Errorf("%s: got %v, %v; want invalid", property, result.Verdict, err)
	}
}

func TestEachPropertyOfStaticCanFail(t *testing.T) {
	for property, f := range map[string]fault{
		"NoFalseDeadlock":  takesEveryProbeForItsOwn,
		"NoMissedDeadlock": drops[static.Probe],
		"OneProbeAnEdge":   repeats[*static.Site],
		"Termination":      returns[static.Probe],
	} {
		m, err := staticModel(withFault(staticConfig(ModelSize{Processes: 3, Initiations: 1}, 0), f))
		mustBreak(t, property, m, err)
	}
}

func TestEachPropertyOfOrCanFail(t *testing.T) {
	for property, f := range map[string]fault{
		"NoFalseDeadlock":   answersEveryQuery,
		"NoMissedDeadlock":  drops[or.Reply],
		"TwoMessagesAnEdge": repeats[*or.Site],
		"Termination":       returns[or.Query],
	} {
		s := &orSystem{Processes: 2, Initiations: 1}
		m, err := s.model(withFault(s.config(), f))
		mustBreak(t, property, m, err)
	}
}
