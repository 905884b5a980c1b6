package lock

import (
	"time"

	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

const serverName spec.Node = "db"

type messageKind uint8

const (
	query messageKind = iota
	reply
	// started tells a client that whatever transaction it had is gone.
	started
)

type message struct {
	kind      messageKind
	txn       spec.Txn
	statement engine.Statement
	// patience is the session's innodb_lock_wait_timeout, or 0 for none.
	patience time.Duration
	status   engine.Status
}

func (m message) String() string {
	switch m.kind {
	case query:
		return m.statement.String()
	case reply:
		return m.status.String()
	default:
		return "started"
	}
}

// The only timer is that of a transaction's wait.
type effects = ref.Effects[message, ref.None, spec.Txn]

// server has no log: a crash loses its locks, and resets its rows.
type server struct {
	engine *engine.Engine
	// clients are told of every start.
	clients []spec.Node
	running map[spec.Txn]caller
	// atRest, if set, is called after each input.
	atRest func()
}

type caller struct {
	node     spec.Node
	patience time.Duration
}

func newServer(tables []engine.Table, settings engine.Settings) *server {
	return &server{engine: engine.New(serverName, tables, settings), running: map[spec.Txn]caller{}}
}

func (s *server) Recover(_ []ref.None, out effects) {
	out.Emit(spec.Event{Kind: spec.EventRecover, Node: serverName})
	for _, client := range s.clients {
		out.Send(client, message{kind: started})
	}
}

func (s *server) Receive(from spec.Node, m message, out effects) {
	s.running[m.txn] = caller{from, m.patience}
	s.answer(s.engine.Execute(m.txn, m.statement, timing{s, out}), out)
}

func (s *server) Timeout(txn spec.Txn, out effects) {
	s.answer(s.engine.Timeout(txn, timing{s, out}), out)
}

func (s *server) answer(replies []engine.Reply, out effects) {
	for _, r := range replies {
		out.CancelTimer(r.Txn)
		out.Send(s.running[r.Txn].node, message{kind: reply, txn: r.Txn, status: r.Status})
		delete(s.running, r.Txn)
	}
	if s.atRest != nil {
		s.atRest()
	}
}

// timing passes events on, and starts a timer with each wait.
type timing struct {
	*server
	out effects
}

func (t timing) Emit(event spec.Event) {
	t.out.Emit(event)
	if event.Kind == spec.EventWait && t.running[event.Txn].patience > 0 {
		t.out.SetTimer(event.Txn, t.running[event.Txn].patience)
	}
}
