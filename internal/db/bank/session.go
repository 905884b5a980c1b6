package bank

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/spec"
)

const reconnectPause = 100 * time.Millisecond

// site is one server. It plays the participant and the lock site on that server's
// behalf.
type site struct {
	*runner
	name    spec.Node
	number  int
	address server.Address
	// session is nil while the server is down.
	session   *session
	lastError error
	// reports counts the reports sent to the detector.
	reports  int
	nextRead time.Time
	// sharesCache is set once another reader has kept the server's cache of lock waits
	// stale.
	sharesCache bool
}

// session is all our connections to a server. They are opened together and given
// up together, so a restart of the server can't pass unseen.
type session struct {
	ctx context.Context
	end context.CancelFunc
	// links has one connection for recovery, catalog readings and cancels, then one for
	// each client.
	links []*link
	// balances and prepared were read when the session began, after all earlier
	// connections had gone.
	balances map[int]int64
	prepared []spec.Txn
	branches map[spec.Txn]*branch
	catalogReader
}

// link is a connection with a queue of statements.
type link struct {
	*server.Conn
	// idle is closed when the last in the queue is done.
	idle chan struct{}
}

func (l *link) enqueue(job func()) {
	before, after := l.idle, make(chan struct{})
	l.idle = after
	go func() {
		defer close(after)
		if before != nil {
			<-before
		}
		job()
	}()
}

func (s *session) admin() *link { return s.links[0] }

func (s *session) close() {
	s.end()
	for _, l := range s.links {
		l.enqueue(l.Close)
	}
}

func (s *site) owner() server.Owner {
	return server.Owner{Log: s.log.Header.Identity, Server: s.number}
}

func (s *site) withName(err error) error { return fmt.Errorf("%s (%s): %w", s.name, s.address, err) }

// A takeover prepares the first connection of a session, by ending the owner's other
// connections.
type takeover func(context.Context, *server.Conn) error

// fromDeadProcess takes over at the start of a run. It fails if a live process holds the
// first slot, which catches a process that runs on a copy of the folder.
func fromDeadProcess(ctx context.Context, conn *server.Conn) error {
	if err := conn.Claim(ctx, 0); err != nil {
		return err
	}
	return conn.Evict(ctx)
}

// fromLostSession evicts first: the server may not know that the session is lost.
func fromLostSession(ctx context.Context, conn *server.Conn) error {
	if err := conn.Evict(ctx); err != nil {
		return err
	}
	return conn.Claim(ctx, 0)
}

// connect opens a session, on any goroutine. It uses the first connection again at the
// end, which proves that the server did not restart in between.
func (s *site) connect(ctx context.Context, takeOver takeover) (_ *session, err error) {
	fresh := &session{branches: map[spec.Txn]*branch{}}
	fresh.ctx, fresh.end = context.WithCancel(s.lifetime)
	defer func() {
		if err != nil {
			fresh.close()
		}
	}()
	for slot := range s.Clients + 1 {
		conn, err := server.Connect(ctx, s.address, s.owner())
		if err != nil {
			return nil, err
		}
		fresh.links = append(fresh.links, &link{Conn: conn})
		if slot == 0 {
			err = takeOver(ctx, conn)
		} else {
			err = conn.Claim(ctx, slot)
		}
		if err != nil {
			return nil, err
		}
	}
	if fresh.balances, err = fresh.admin().Balances(ctx); err != nil {
		return nil, err
	}
	if fresh.prepared, err = fresh.admin().Prepared(ctx); err != nil {
		return nil, err
	}
	return fresh, nil
}

// do runs a statement in the background, then calls then, unless the session was lost
// meanwhile.
func (s *site) do(l *link, statement func(context.Context) error, then func(error)) {
	if s.failure != nil {
		return
	}
	current := s.session
	l.enqueue(func() {
		err := statement(current.ctx)
		s.post(current.ctx, func() {
			switch {
			case s.session != current:
			case errors.Is(err, server.ErrLost):
				s.loseSession(err)
			default:
				then(err)
			}
		})
	})
}

// must is like do, but gives up the session if the statement fails, because only a new
// listing can then tell the state of the branches.
func (s *site) must(l *link, statement func(context.Context) error, then func()) {
	s.do(l, statement, func(err error) {
		if err != nil {
			s.loseSession(err)
		} else {
			then()
		}
	})
}

func (r *runner) post(ctx context.Context, step func()) (posted bool) {
	select {
	case r.inbox <- step:
		return true
	case <-ctx.Done():
		return false
	}
}

// loseSession records a crash of the server and reconnects. If only the connection
// failed, the effect is the same, because connect ends the remaining connections.
func (s *site) loseSession(cause error) {
	lost := s.session
	s.session, s.lastError, s.audit = nil, cause, nil
	s.report.Reconnects++
	lost.close()
	for _, b := range lost.branches {
		if s.Strawman && b.stage == working && !b.attempt.op.Read {
			s.emit(spec.Event{Kind: spec.EventFinish, Outcome: spec.Abort}, b.txn)
		}
	}
	s.Emit(spec.Event{Kind: spec.EventCrash, Node: s.name})
	s.reportEdges(nil)
	for _, c := range s.clients {
		if a := c.attempt; a != nil && !a.committing && lost.branches[a.txn] != nil {
			s.abort(a, spec.Event{Kind: spec.EventDecide, Outcome: spec.Abort})
		}
	}
	go s.reconnect()
}

func (s *site) reconnect() {
	for {
		time.Sleep(reconnectPause)
		fresh, err := s.connect(s.lifetime, fromLostSession)
		if err == nil {
			if !s.post(s.lifetime, func() { s.attach(fresh) }) {
				fresh.close()
			}
			return
		}
		if !s.post(s.lifetime, func() { s.lastError = err }) {
			return
		}
	}
}
