package twopc

import (
	"strings"

	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

type fields = map[string]value.Value

// variables projects a state onto those of tla/twopc/TwoPhaseCommit.tla.
func (s commitModel) variables(at state) value.State {
	coordinator := s.View(at, coordinatorIndex)
	variables := s.sharedVariables(at)
	variables["coordinator"] = value.Record(fields{
		"phase": phaseValue(coordinator), "begun": value.Bool(coordinator.begun),
		"yes": nodeSet(coordinator.Yes), "awaited": nodeSet(coordinator.Awaited),
	})
	variables["coordinatorLog"] = logValue(coordinator)
	variables["voters"] = nodeSet(coordinator.voters)
	variables["log"] = s.perParticipant(at, logValue)
	variables["crashes"], variables["losses"] = value.Int(at.Crashes), value.Int(at.Losses)
	return variables
}

// sharedVariables are all that tla/twopc/Strawman.tla has.
func (s commitModel) sharedVariables(at state) value.State {
	client := value.String("waiting")
	if outcome := s.View(at, clientIndex).outcome; outcome != 0 {
		client = value.String(outcome.String())
	}
	var messages []value.Value
	for node := range s.nodes {
		for _, e := range s.Inbox(at, node) {
			if normal, keep := normalize(*e); keep {
				messages = append(messages, messageValue(normal))
			}
		}
	}
	return value.State{"client": client, "phase": s.perParticipant(at, phaseValue), "msgs": value.Set(messages...)}
}

func (s commitModel) perParticipant(at state, show func(*view) value.Value) value.Value {
	mapping := map[value.Value]value.Value{}
	for p := firstParticipant; p < len(s.nodes); p++ {
		mapping[value.Symbol(s.nodes[p])] = show(s.View(at, p))
	}
	return value.Function(mapping)
}

func phaseValue(v *view) value.Value {
	if !v.up {
		return value.String("down")
	}
	return value.String(v.Phase.String())
}

func logValue(v *view) value.Value {
	records := make([]value.Value, len(v.records))
	for i, phase := range v.records {
		records[i] = value.String(phase.String())
	}
	return value.Record(fields{"records": value.Tuple(records...), "unforced": value.Int(v.unforced)})
}

func nodeSet(nodes []spec.Node) value.Value {
	members := make([]value.Value, len(nodes))
	for i, name := range nodes {
		members[i] = value.Symbol(name)
	}
	return value.Set(members...)
}

func messageValue(e envelope) value.Value {
	m := e.Message
	message := fields{"type": value.String(strings.ToLower(m.Kind.String()))}
	if e.From != clientName && e.From != coordinatorName {
		message["from"] = value.Symbol(e.From)
	}
	if e.To != clientName && e.To != coordinatorName {
		message["to"] = value.Symbol(e.To)
	}
	switch m.Kind {
	case twopc.Vote:
		message["vote"] = value.String(m.Vote.String())
	case twopc.Reply:
		message["outcome"] = value.String(m.Outcome.String())
	}
	return value.Record(message)
}
