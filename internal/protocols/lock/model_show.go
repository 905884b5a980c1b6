package lock

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/spec"
)

func (c ModelOptions) variables(s state) value.State {
	held, queues := map[value.Value]value.Value{}, map[value.Value]value.Value{}
	for l, name := range lockNames[:c.Locks] {
		var modes, requests []value.Value
		for _, txn := range s[:c.Transactions] {
			modes = append(modes, value.String(cmp.Or(txn.held[l].String(), "none")))
		}
		for _, t := range s.queue(l) {
			requests = append(requests, value.Record(map[string]value.Value{
				"txn": value.Int(t + 1), "mode": value.String(s[t].wants.String()),
			}))
		}
		held[value.Symbol(name)], queues[value.Symbol(name)] = value.Tuple(modes...), value.Tuple(requests...)
	}
	var victims []value.Value
	for t, txn := range s {
		if txn.victim {
			victims = append(victims, value.Int(t+1))
		}
	}
	return value.State{"held": value.Function(held), "queue": value.Function(queues), "victims": value.Set(victims...)}
}

func describe(_ state, step model.Step) string {
	in := inputOf(step)
	if in.action == acquire {
		return fmt.Sprintf("Acquire(%s, %s, %s)", txnNames[in.txn], lockNames[in.lock], in.mode)
	}
	return fmt.Sprintf("%s(%s)", actions[in.action], txnNames[in.txn])
}

type narration []story.Line

func (n *narration) Emit(event spec.Event) {
	*n = append(*n, story.Line{Kind: story.Event, Node: event.Node, Text: event.Action()})
}

func (c ModelOptions) narrate(from state, step model.Step) []story.Line {
	var lines narration
	c.apply(from, inputOf(step), &lines)
	return lines
}
