package lock

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

type (
	node    = ref.Node[message, ref.None, spec.Txn]
	cluster = fuzz.Cluster[message, ref.None, spec.Txn]
)

const (
	countTimeout     = "wait timed out"
	countOtherVictim = "victim was not the closer"
	countInsertWait  = "insert waited for a gap"
	countTableWait   = "wait for a table"
	countRowRemoved  = "inserted row rolled back"
	countDuplicate   = "duplicate key"
	countOrderedWait = "wait under ordered locking"
)

// System is clients that run SQL transactions on one server, over connections
// that keep their order.
var System = fuzz.System[message, ref.None, spec.Txn]{
	Name:      "lock",
	Summary:   "one InnoDB-style server: row, gap and table locks, detection and timeouts",
	Tolerates: fuzz.Crashes | fuzz.Partitions,
	Counters: []string{
		countTimeout, countOtherVictim, countInsertWait, countTableWait, countRowRemoved, countDuplicate, countOrderedWait,
	},
	Setup: setUp,
}

// plan is a run's workload. Each byte is taken modulo the number of its choices.
type plan struct {
	Clients, Rows, Verbs, Server uint8
	Programs                     [6]program
}

type program struct {
	Length, Patience, Ending uint8
	Statements               [4]struct{ Verb, Key, Span uint8 }
}

var clientNames = [len(plan{}.Programs)]spec.Node{"A", "B", "C", "D", "E", "F"}

// verbs are in order of simplicity. A run uses the first few, as many as one of mixes says.
var (
	verbs = []engine.Verb{
		engine.Update, engine.SelectForShare,
		engine.Insert, engine.SelectForUpdate, engine.Insert,
		engine.Update, engine.LockRead, engine.LockWrite,
	}
	mixes = []int{1, 2, 2, 5, 5, 8}
)

func (p *plan) rows() int { return 1 + int(p.Rows)%4 }

// Rows have even keys, so that there is room between them.
func (p *plan) tables() []engine.Table {
	return []engine.Table{{Name: "t", Keys: []int{2, 4, 6, 8}[:p.rows()]}, {Name: "child", References: "t"}}
}

func (p *plan) settings() engine.Settings {
	return engine.Settings{NoDetection: p.Server%8 == 5 || p.ordered(), TableLocksUnseen: p.Server%8 == 6}
}

// ordered says that clients only update rows, in the order of their keys. They
// must get by with neither detection nor timeouts.
func (p *plan) ordered() bool { return p.Server%8 == 7 }

func (p *plan) client(i int) *client {
	program, mix := p.Programs[i], mixes[int(p.Verbs)%len(mixes)]
	if p.ordered() {
		mix = 1
	}
	c := &client{name: clientNames[i]}
	for _, drawn := range program.Statements[:1+int(program.Length)%len(program.Statements)] {
		s := engine.Statement{Verb: verbs[int(drawn.Verb)%mix], Table: "t", Key: 2 + 2*(int(drawn.Key)%p.rows())}
		if mix > 2 {
			s.Key = 1 + int(drawn.Key)%(2*p.rows()+1)
			s.Through = s.Key + max(0, int(drawn.Span)%8-4)
		}
		if s.Verb == engine.Insert && drawn.Span%4 == 3 {
			s.Table, s.Parent = "child", 1+int(drawn.Span)/4%(2*p.rows())
		}
		c.program = append(c.program, s)
	}
	if p.ordered() {
		slices.SortFunc(c.program, func(a, b engine.Statement) int { return a.Key - b.Key })
	}
	c.program = append(c.program, engine.Statement{Verb: []engine.Verb{engine.Commit, engine.Rollback}[program.Ending%2]})
	// Most clients never time out, since a timeout hides a missed deadlock.
	if !p.ordered() && (program.Patience%4 == 3 || p.settings() != engine.Settings{}) {
		c.patience = time.Duration(2+program.Patience/16) * time.Millisecond
	}
	return c
}

func setUp(c *cluster) {
	var p plan
	c.Fill(&p)
	names := clientNames[:2+int(p.Clients)%(len(clientNames)-1)]
	judge := &queues{run: c.Run}
	c.OnEvent(judge.observe)
	c.Add(serverName, func() node {
		s := newServer(p.tables(), p.settings())
		s.clients, s.atRest = names, judge.checkAtRest
		return s
	})
	clients := make([]*client, len(names))
	for i, name := range names {
		client := p.client(i)
		clients[i] = client
		c.AddSteady(name, client)
		c.AtEnd(func() {
			if client.txn != "" && len(c.Checker().Violations()) == 0 {
				c.Violate(fuzz.Settling, "%s never ends", client.txn)
			}
		})
	}
	for range c.Length() - 1 {
		for i, client := range clients {
			c.Fill(&p.Programs[i])
			client.later = append(client.later, p.client(i).program)
		}
	}
	count(c, p.ordered())
}

func count(c *cluster, ordered bool) {
	countIf := func(name string, happened bool) {
		if happened {
			c.Count(name)
		}
	}
	var closer spec.Txn
	c.OnEvent(func(event spec.Event) {
		if event.Kind == spec.EventWait {
			closer = event.Txn
			countIf(countInsertWait, event.Mode == spec.Insert)
			countIf(countTableWait, event.Lock == "t")
			countIf(countOrderedWait, ordered)
		}
		countIf(countOtherVictim, event.Kind == spec.EventVictim && event.Txn != closer)
		countIf(countRowRemoved, event.Kind == spec.EventRelease && event.Lock != "")
	})
	c.OnSend = func(_, _ spec.Node, m message) {
		countIf(countTimeout, m.status == engine.TimedOut)
		countIf(countDuplicate, m.status == engine.DuplicateKey)
	}
}
