package lock

import (
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/ref/lock/pattern"
	"github.com/lockstep/lockstep/spec"
)

type (
	scenario = fuzz.Scenario[message, ref.None, spec.Txn]
	stage    = fuzz.Stage[message, ref.None, spec.Txn]
)

// lockWaitTimeout is InnoDB's default.
const lockWaitTimeout = 50 * time.Second

// stories returns the five patterns, their cure, and what the settings do.
func stories() []fuzz.Playable {
	var stories []fuzz.Playable
	for _, p := range pattern.All() {
		stories = append(stories, scenario{Name: "innodb-" + p.Name, Summary: p.Summary, Script: func(s *stage) { patternScript(s, p) }})
	}
	return append(stories,
		scenario{Name: "innodb-ordered", Summary: "the cure: rows locked in one order make a queue, never a cycle", Script: orderedScript},
		scenario{Name: "innodb-no-detection", Summary: "with detection off, a timeout ends a statement and keeps its locks", Script: timeoutScript},
		scenario{Name: "innodb-table-lock", Summary: "a cycle through a table lock that the search can't see", Script: tableLockScript},
		scenario{
			Name: "innodb-legacy-limit", Summary: "a chain of 201 waits is taken for a deadlock",
			Breaks: []spec.Rule{spec.FalseDeadlock}, Script: legacyLimitScript,
		},
	)
}

// console is a server, and clients that send what a script says.
type console struct {
	*stage
	server *server
}

// listener is a client that only takes replies.
type listener struct{}

func (listener) Recover([]ref.None, effects)         {}
func (listener) Receive(spec.Node, message, effects) {}
func (listener) Timeout(spec.Txn, effects)           {}

func newConsole(s *stage, tables []engine.Table, settings engine.Settings, clients ...spec.Node) console {
	c := console{s, newServer(tables, settings)}
	s.AddSteady(serverName, c.server)
	for _, client := range clients {
		s.AddSteady(client, listener{})
	}
	return c
}

// run is for a client whose transaction has the same name.
func (c console) run(txn spec.Txn, statement engine.Statement) {
	c.runAs(spec.Node(txn), txn, statement)
}

func (c console) runAs(client spec.Node, txn spec.Txn, statement engine.Statement) {
	c.Send(client, serverName, message{txn: txn, statement: statement, patience: lockWaitTimeout})
	c.Flush()
}

func update(account int) engine.Statement {
	return engine.Statement{Verb: engine.Update, Table: "accounts", Key: account}
}

var (
	commit   = engine.Statement{Verb: engine.Commit}
	rollback = engine.Statement{Verb: engine.Rollback}
)

func patternScript(s *stage, p pattern.Pattern) {
	var clients []spec.Node
	for _, step := range p.Steps {
		clients = append(clients, spec.Node(step.Txn))
	}
	c := newConsole(s, pattern.Tables(), engine.Settings{}, slices.Compact(slices.Sorted(slices.Values(clients)))...)
	var survivors []spec.Txn
	s.OnEvent(func(event spec.Event) {
		if event.Kind != spec.EventWait {
			return
		}
		graph := s.Checker().Graph()
		if !slices.ContainsFunc(graph, func(edge spec.Edge) bool { return edge.OnCycle }) {
			return
		}
		s.SayGraph()
		for _, edge := range graph {
			s.Say("%s weighs %d", edge.Waiter, c.server.engine.Weight(edge.Waiter))
			survivors = append(survivors, edge.Waiter)
		}
	})
	for _, step := range p.Steps {
		c.run(step.Txn, step.Statement)
	}
	for _, txn := range survivors {
		if c.server.engine.Weight(txn) > 0 {
			c.run(txn, commit)
		}
	}
	s.Say("Cause: %s", p.Cause)
	s.Say("Cure: %s", p.Cure)
}

func orderedScript(s *stage) {
	c := newConsole(s, pattern.Tables(), engine.Settings{NoDetection: true}, "A", "B")
	s.Say("A pays from 1 to 2 and B from 2 to 1, but both lock the lower key first. Detection is off.")
	c.run("A", update(1))
	c.run("B", update(1))
	s.SayGraph()
	s.Say("B waits while it holds nothing that A will want.")
	c.run("A", update(2))
	c.run("A", commit)
	c.run("B", update(2))
	c.run("B", commit)
}

func timeoutScript(s *stage) {
	c := newConsole(s, pattern.Tables(), engine.Settings{NoDetection: true}, "A", "B")
	for _, step := range pattern.All()[0].Steps {
		c.run(step.Txn, step.Statement)
	}
	c.waitOutTheCycle()
}

func tableLockScript(s *stage) {
	c := newConsole(s, pattern.Tables(), engine.Settings{TableLocksUnseen: true}, "A", "B")
	s.Say("Detection is on, but innodb_table_locks is off.")
	c.run("B", engine.Statement{Verb: engine.LockWrite, Table: "seats"})
	c.run("A", update(1))
	c.run("A", engine.Statement{Verb: engine.SelectForShare, Table: "seats", Key: 10})
	c.run("B", update(1))
	c.waitOutTheCycle()
}

// waitOutTheCycle is for a cycle of A and B in which A has waited longer.
func (c console) waitOutTheCycle() {
	c.SayGraph()
	c.Say("Nothing happens for %v.", lockWaitTimeout)
	c.Timeout(serverName)
	c.Flush()
	c.Say("A keeps its locks, and B waits on until A rolls back.")
	c.SayGraph()
	c.run("A", rollback)
	c.run("B", commit)
}

func legacyLimitScript(s *stage) {
	limits := lock.LegacyLimits()
	last := limits.Transactions + 1
	accounts := engine.Table{Name: "accounts"}
	for i := range last + 1 {
		accounts.Keys = append(accounts.Keys, i)
	}
	c := newConsole(s, []engine.Table{accounts}, engine.Settings{Limits: limits}, "app")
	run := func(i int, statement engine.Statement) { c.runAs("app", spec.Txn("t"+strconv.Itoa(i)), statement) }
	s.Offstage(func() {
		run(0, update(0))
		for i := 1; i < last; i++ {
			run(i, update(i))
			run(i, update(i-1))
		}
	})
	s.Say("t0 to t%d have each updated a row. All but t0 wait for the row before their own.", last-1)
	s.OnEvent(func(event spec.Event) {
		if event.Kind == spec.EventWait {
			c.sayEndsOfGraph()
		}
	})
	run(last, update(last))
	run(last, update(last-1))
	s.Say("There was no cycle: the search gave up after %d transactions. All the others commit.", limits.Transactions)
	s.Offstage(func() {
		for i := range last {
			run(i, commit)
		}
	})
}

func (c console) sayEndsOfGraph() {
	const shown = 2
	graph := c.Checker().Graph()
	slices.SortFunc(graph, func(a, b spec.Edge) int { return b.WaitLine - a.WaitLine })
	lines := graph.Lines()
	c.Say("wait-for graph:")
	for _, line := range slices.Replace(lines, shown, len(lines)-shown, strconv.Itoa(len(lines)-2*shown)+" more like these") {
		c.Say("  %s", line)
	}
}
