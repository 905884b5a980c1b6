// Package inspect looks at live PostgreSQL, MySQL and MariaDB servers, and finds what
// no one of them can: deadlocks across servers, prepared transactions that were left
// behind, and the sessions at the head of blocking chains. It only reads.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/format/sqltext"
	"github.com/lockstep/lockstep/internal/format/xid"
)

// Options say what to inspect.
type Options struct {
	Servers []server.Address
	// TxnPattern, if set, picks the name of a session's transaction out of its XID,
	// comments and attributes, in place of the default rules.
	TxnPattern *xid.Pattern
	// OlderThan is the age at which a prepared branch counts as a problem.
	OlderThan time.Duration
	// Timeout bounds one reading of one server, connecting included.
	Timeout time.Duration
}

// Inspector keeps one connection to each server. It runs one call at a time.
type Inspector struct {
	options Options
	sources []*source
}

// New returns an Inspector, which connects when it is first used.
func New(options Options) *Inspector {
	in := &Inspector{options: options}
	for i, address := range options.Servers {
		in.sources = append(in.sources, &source{name: fmt.Sprint("db", i+1), address: address})
	}
	return in
}

// Close closes the connections.
func (in *Inspector) Close() {
	for _, s := range in.sources {
		s.disconnect()
	}
}

// Inspect reads every server, and reads them again if there is anything to confirm.
// A server that can't be read is reported as such. The only error is that ctx ended.
func (in *Inspector) Inspect(ctx context.Context) (*Report, error) {
	for _, s := range in.sources {
		s.err, s.sameAs = nil, ""
	}
	in.forEachSource(ctx, (*source).connect)
	in.markDuplicates()
	report := observe(ctx, in.read, in.options.OlderThan)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for _, s := range in.sources {
		report.addServer(s)
	}
	report.decide()
	return report, nil
}

const (
	// settleTime is how long a cycle must last if it rests on a guess about who the clients are.
	settleTime = 2 * time.Second
	// settlePause is the time between readings of such a cycle.
	settlePause = 50 * time.Millisecond
)

// observe takes as many readings as the report needs. It compares the last with the first.
func observe(ctx context.Context, read func(context.Context) *reading, olderThan time.Duration) *Report {
	first := read(ctx)
	if !first.needsConfirming() {
		return newReport(first, first, olderThan)
	}
	// Every later reading starts after the first has ended on all servers. So the waits
	// that are in both all existed at one moment, which is now.
	settled := time.Now().Add(settleTime)
	for {
		isLast := time.Now().After(settled)
		report := newReport(first, read(ctx), olderThan)
		if isLast || !report.mayStillDissolve() {
			return report
		}
		select {
		case <-time.After(settlePause):
		case <-ctx.Done():
			return report
		}
	}
}

// markDuplicates finds addresses that lead to one server, such as two of its
// databases. The catalogs cover the whole server, so it is read only once.
func (in *Inspector) markDuplicates() {
	seen := map[string]string{}
	for _, s := range in.sources {
		if s.err != nil {
			continue
		}
		if s.sameAs = seen[s.identity]; s.sameAs == "" {
			seen[s.identity] = s.name
		}
	}
}

func (in *Inspector) read(ctx context.Context) *reading {
	in.forEachSource(ctx, (*source).read)
	r := new(reading)
	for _, s := range in.sources {
		if s.isUsable() {
			r.sessions, r.waits = append(r.sessions, s.latest.sessions...), append(r.waits, s.latest.waits...)
		}
	}
	placeSessions(r.sessions, in.options.TxnPattern)
	return r
}

// forEachSource runs a step on all usable servers at once, and waits for them.
func (in *Inspector) forEachSource(ctx context.Context, step func(*source, context.Context) error) {
	ctx, cancel := context.WithTimeoutCause(ctx, in.options.Timeout, fmt.Errorf("no answer in %v", in.options.Timeout))
	defer cancel()
	var group sync.WaitGroup
	for _, s := range in.sources {
		if !s.isUsable() {
			continue
		}
		group.Go(func() {
			if s.err = step(s, ctx); s.err == nil {
				return
			}
			if ctx.Err() != nil && !errors.Is(s.err, server.ErrStale) {
				s.err = context.Cause(ctx)
			}
			s.disconnect()
		})
	}
	group.Wait()
}

// reading joins one snapshot of each server.
type reading struct {
	sessions []*Session
	waits    []*Wait
}

func (r *reading) needsConfirming() bool {
	return len(r.waits) > 0 || slices.ContainsFunc(r.sessions, (*Session).isBranchOfUnknownAge)
}

func (s *Session) isBranchOfUnknownAge() bool { return s.Prepared && s.Age == UnknownAge }

// source is one address.
type source struct {
	name    string
	address server.Address
	conn    *server.Conn
	product server.Product
	version string
	// identity is equal for two connections to one running server.
	identity string
	// sameAs names an earlier source with the same identity.
	sameAs   string
	err      error
	latest   *snapshot
	lastRead time.Time
}

func (s *source) isUsable() bool { return s.err == nil && s.sameAs == "" }

func (s *source) connect(ctx context.Context) (err error) {
	if s.conn != nil && s.conn.Ping(ctx) == nil {
		return nil
	}
	s.disconnect()
	if s.conn, err = server.ConnectReadOnly(ctx, s.address); err != nil {
		return err
	}
	query := innodbIdentityQuery
	if s.product = s.conn.Product; s.product == server.Postgres {
		query = postgresIdentityQuery
	}
	rows, err := s.conn.Query(ctx, query)
	if err == nil {
		s.version, s.identity = rows[0][0], rows[0][1]
	}
	return err
}

func (s *source) disconnect() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

func (s *source) read(ctx context.Context) (err error) {
	dialect := sqltext.MySQL
	if s.product == server.Postgres {
		dialect = sqltext.Postgres
		s.latest, err = readPostgres(ctx, s.conn)
	} else {
		s.latest, err = readInnoDB(ctx, s.conn, s.lastRead)
	}
	if s.lastRead = time.Now(); err != nil {
		return err
	}
	for _, session := range s.latest.sessions {
		session.Server = s.name
		session.parseStatement(dialect)
	}
	return nil
}
