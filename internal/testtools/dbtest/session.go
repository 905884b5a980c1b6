//go:build linux

package dbtest

import (
	"context"
	"database/sql"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Session is one connection. Its statements run in the background, so that a test can
// interleave sessions that wait for each other's locks.
type Session struct {
	// ID is PostgreSQL's process id, or the connection id.
	ID string

	server *Server
	conn   *sql.Conn
	// monitor asks the server whether the session waits.
	monitor *sql.DB
	ctx     context.Context
	// idle is closed when all statements so far are done.
	idle chan struct{}
	err  error
	// Close ends the connection, even in the middle of a statement.
	Close func()
}

// Session connects. On PostgreSQL, name becomes the application_name. On MySQL and
// MariaDB, it becomes the connection attribute program_name.
func (s *Server) Session(name string) *Session {
	s.t.Helper()
	driver, source := s.driver()
	switch {
	case name == "":
	case s.Product == Postgres:
		source += "&application_name=" + name
	default:
		source += "?connectionAttributes=program_name:" + name
	}
	pool, err := sql.Open(driver, source)
	s.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	session := &Session{server: s, monitor: s.Open(), ctx: ctx, idle: make(chan struct{})}
	close(session.idle)
	session.conn, err = pool.Conn(ctx)
	s.must(err)
	session.Close = sync.OnceFunc(func() {
		cancel()
		<-session.idle
		session.conn.Close()
		session.monitor.Close()
		pool.Close()
	})
	s.t.Cleanup(session.Close)
	idQuery := "SELECT CONNECTION_ID()"
	if s.Product == Postgres {
		idQuery = "SELECT pg_backend_pid()"
	}
	s.must(session.conn.QueryRowContext(ctx, idQuery).Scan(&session.ID))
	return session
}

// Run runs statements to their end, and fails the test on an error.
func (s *Session) Run(statements ...string) *Session {
	s.server.t.Helper()
	s.enqueue(statements)
	s.server.must(s.Wait())
	return s
}

// Send queues statements, and returns when they are done or one waits for a lock.
// Those after an error are skipped.
func (s *Session) Send(statements ...string) *Session {
	s.server.t.Helper()
	s.enqueue(statements)
	for {
		select {
		case <-s.idle:
			return s
		case <-time.After(10 * time.Millisecond):
			if s.waitsForLock() {
				return s
			}
		}
	}
}

// Wait returns the session's first error, once its statements are done.
func (s *Session) Wait() error {
	s.server.t.Helper()
	select {
	case <-s.idle:
	case <-time.After(startLimit):
		s.server.t.Fatalf("session %s on %s is stuck", s.ID, s.server.Product)
	}
	return s.err
}

func (s *Session) enqueue(statements []string) {
	before, done := s.idle, make(chan struct{})
	s.idle = done
	go func() {
		defer close(done)
		<-before
		for _, statement := range statements {
			if s.err == nil {
				_, s.err = s.conn.ExecContext(s.ctx, statement)
			}
		}
	}()
}

func (s *Session) waitsForLock() (waits bool) {
	s.server.t.Helper()
	if s.server.Product == Postgres {
		s.server.must(s.monitor.QueryRow("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pid = " + s.ID + ")").Scan(&waits))
		return waits
	}
	// InnoDB's tables in information_schema are cached, and its status is not.
	var status, state string
	s.server.must(s.monitor.QueryRow("SHOW ENGINE INNODB STATUS").Scan(new(string), new(string), &status))
	s.server.must(s.monitor.QueryRow("SELECT COALESCE(MAX(state), '') FROM information_schema.processlist WHERE id = " + s.ID).Scan(&state))
	_, transactions, _ := strings.Cut(status, "LIST OF TRANSACTIONS")
	return strings.HasSuffix(state, " lock") && state != "System lock" ||
		regexp.MustCompile(`LOCK WAIT .*\n\w+ thread id `+s.ID+`,`).MatchString(transactions)
}
