package twophase

import (
	"fmt"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
)

func name(actor uint16) value.Value { return value.Symbol(fmt.Sprintf("p%d", actor+1)) }

func (p protocol[Set]) variables(s state[Set]) value.State {
	phases := map[value.Value]value.Value{}
	var counted, votes []value.Value
	for actor, node := uint16(0), Set(1); node != p.coordinator; actor, node = actor+1, node<<1 {
		phases[name(actor)] = s.phase(node, [...]string{"working", "prepared", "committed", "aborted"})
		if s.counted&node != 0 {
			counted = append(counted, name(actor))
		}
		if s.votes&node != 0 {
			votes = append(votes, name(actor))
		}
	}
	return value.State{
		"state":    value.Function(phases),
		"decision": s.phase(p.coordinator, [...]string{"none", "", "commit", "abort"}),
		"counted":  value.Set(counted...),
		"votes":    value.Set(votes...),
	}
}

// phase picks the word for working, prepared, committed or aborted.
func (s state[Set]) phase(node Set, words [4]string) value.Value {
	for i, nodes := range []Set{s.working(), s.prepared(), s.committed()} {
		if nodes&node != 0 {
			return value.String(words[i])
		}
	}
	return value.String(words[3])
}

func describe[Set set](_ state[Set], step model.Step) string {
	if step.Action == decideCommit || step.Action == decideAbort {
		return actions[step.Action]
	}
	return fmt.Sprintf("%s(%s)", actions[step.Action], name(step.Actor))
}
