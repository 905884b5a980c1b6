package engine_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

var clients = [...]spec.Txn{"A", "B", "C", "D"}

// outcome is how each client stands once a statement has had all its effects.
type outcome [len(clients)]standing

type standing struct {
	replied, blocked bool
	status           engine.Status
	weight           int
}

func (o outcome) String() string {
	var parts []string
	for i, s := range o {
		switch {
		case s.blocked:
			parts = append(parts, fmt.Sprintf("%s waits, weighing %d", clients[i], s.weight))
		case s.replied && s.weight == 0:
			parts = append(parts, fmt.Sprintf("%s %s", clients[i], s.status))
		case s.replied:
			parts = append(parts, fmt.Sprintf("%s %s, weighing %d", clients[i], s.status, s.weight))
		case s.weight > 0:
			parts = append(parts, fmt.Sprintf("%s weighs %d", clients[i], s.weight))
		}
	}
	return strings.Join(parts, "; ")
}

// reference is the engine, with the checker reading its history. The checker
// needs a name for each transaction, so a client's later ones get primes.
type reference struct {
	engine  *engine.Engine
	checker spec.Checker
	lines   int
	txns    [len(clients)]spec.Txn
	waiting [len(clients)]bool
	// These are of the latest statement: its deadlocks, and whose waits it ended.
	deadlocks []deadlock
	woken     []int
}

// deadlock is how things stood when a victim was chosen.
type deadlock struct {
	victim  int
	graph   spec.Graph
	weights [len(clients)]int
}

func newReference(tables []engine.Table, settings engine.Settings) *reference {
	return &reference{engine: engine.New("db", tables, settings), txns: clients}
}

func clientOf(txn spec.Txn) int { return slices.Index(clients[:], txn[:1]) }

func (r *reference) Emit(event spec.Event) {
	switch client := clientOf(event.Txn); {
	case event.Kind == spec.EventWait:
		r.waiting[client] = true
	case event.Kind == spec.EventGrant && event.Mode != spec.Gap, event.Kind == spec.EventCancel:
		if r.waiting[client] {
			r.waiting[client], r.woken = false, append(r.woken, client)
		}
	case event.Kind == spec.EventVictim:
		r.waiting[client] = false
		d := deadlock{victim: client, graph: r.checker.Graph()}
		for i, txn := range r.txns {
			d.weights[i] = r.engine.Weight(txn)
		}
		r.deadlocks = append(r.deadlocks, d)
	}
	r.lines++
	r.checker.Observe(event, r.lines)
}

func (r *reference) execute(client spec.Txn, statement engine.Statement) outcome {
	r.deadlocks, r.woken = nil, nil
	return r.outcome(r.engine.Execute(r.txns[clientOf(client)], statement, r))
}

func (r *reference) timeout(client spec.Txn) outcome {
	r.deadlocks, r.woken = nil, nil
	return r.outcome(r.engine.Timeout(r.txns[clientOf(client)], r))
}

func (r *reference) outcome(replies []engine.Reply) (o outcome) {
	for _, reply := range replies {
		i := clientOf(reply.Txn)
		o[i].replied, o[i].status = true, reply.Status
	}
	for i, txn := range r.txns {
		_, o[i].blocked = r.engine.Waiting(txn)
		if o[i].weight = r.engine.Weight(txn); o[i].replied && o[i].weight == 0 {
			r.txns[i] += "'"
		}
	}
	return o
}
