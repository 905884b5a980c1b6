package inspect

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
)

// The upper bits of UUID_SHORT are the server's id and the time at which it started.
const innodbIdentityQuery = `SELECT SUBSTRING_INDEX(VERSION(), '-', 1), CONCAT_WS(' ', @@hostname, @@port, @@datadir, UUID_SHORT() >> 24)`

// innodbReader builds a snapshot of MySQL 8 or later, or of MariaDB.
type innodbReader struct {
	snapshot
	conn *server.Conn
	// hasPerformanceSchema means that it is on, and has not refused a query.
	hasPerformanceSchema bool
	transactions         []*innodbTransaction
	byID                 map[string]*Session
	statements           map[*Session]*innodbStatement
}

// innodbTransaction is a row of information_schema.innodb_trx.
type innodbTransaction struct {
	id, connection, started string
	age                     Age
	// requestedLock is empty unless it waits.
	requestedLock, waitStarted string
	waitAge                    Age
	hasLocks                   bool
	session                    *Session
}

// innodbStatement is the statement that a session runs, or ran last.
type innodbStatement struct {
	id  string
	age Age
}

func readInnoDB(ctx context.Context, conn *server.Conn, lastRead time.Time) (*snapshot, error) {
	r := &innodbReader{conn: conn, byID: map[string]*Session{}, statements: map[*Session]*innodbStatement{}}
	if err := r.refreshCache(ctx, lastRead); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{
		r.readTransactions, r.readSessions, r.readNames, r.joinTransactions, r.readRowWaits, r.readMetadataWaits, r.readPrepared,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &r.snapshot, nil
}

// refreshCache makes sure that InnoDB's tables show the present. A reading from the
// cache would seem to confirm the one before it.
func (r *innodbReader) refreshCache(ctx context.Context, lastRead time.Time) error {
	pause, wasStale := time.Until(lastRead.Add(server.InnoDBCacheTime)), false
	for {
		var err error
		select {
		case <-time.After(pause):
			err = r.conn.RefreshInnoDBTables(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		switch {
		case err == nil:
			return nil
		case wasStale && ctx.Err() != nil:
			return fmt.Errorf("%w: InnoDB refreshes it only when nobody has read information_schema.innodb_trx for 100 ms", server.ErrStale)
		case server.IsDenied(err):
			return fmt.Errorf("its transactions are hidden: GRANT PROCESS ON *.* to this user: %w", err)
		case !errors.Is(err, server.ErrStale):
			return err
		}
		// A random delay avoids colliding with the other reader again.
		pause, wasStale = server.InnoDBCacheTime+rand.N(server.InnoDBCacheTime), true
	}
}

func (r *innodbReader) readTransactions(ctx context.Context) error {
	rows, err := r.conn.Query(ctx, `SELECT trx_id, trx_mysql_thread_id, trx_started, TIMESTAMPDIFF(SECOND, trx_started, NOW()),
			trx_requested_lock_id, trx_wait_started, TIMESTAMPDIFF(SECOND, trx_wait_started, NOW()), trx_lock_structs
		FROM information_schema.innodb_trx WHERE trx_mysql_thread_id <> CONNECTION_ID() ORDER BY trx_started, trx_id`)
	for _, row := range rows {
		r.transactions = append(r.transactions, &innodbTransaction{
			id: row[0], connection: row[1], started: row[2], age: parseAge(row[3]),
			requestedLock: row[4], waitStarted: row[5], waitAge: parseAge(row[6]), hasLocks: row[7] != "0",
		})
	}
	return err
}

func (r *innodbReader) readSessions(ctx context.Context) error {
	statementID := "NULL" // MySQL has it in performance_schema.
	if r.conn.Product == server.MariaDB {
		statementID = "query_id"
	}
	rows, err := r.conn.Query(ctx, `SELECT id, user, db, command, state, LEFT(info, 4096), time, `+statementID+`
		FROM information_schema.processlist WHERE id <> CONNECTION_ID() ORDER BY id`)
	for _, row := range rows {
		s := &Session{
			ID: row[0], Label: "connection " + row[0], User: row[1], Database: row[2], Idle: row[3] == "Sleep",
			State: row[4], Statement: row[5], Age: UnknownAge, endStatement: "KILL CONNECTION " + row[0] + ";",
		}
		if s.Idle {
			s.State = "idle"
		}
		r.sessions, r.byID[s.ID], r.statements[s] = append(r.sessions, s), s, &innodbStatement{row[7], parseAge(row[6])}
	}
	return err
}

// joinTransactions gives each session its transaction. One that has no connection, such
// as a prepared branch, gets a session of its own.
func (r *innodbReader) joinTransactions(context.Context) error {
	for s, statement := range r.statements {
		s.incarnation = statement.id
	}
	for _, t := range r.transactions {
		s := r.byID[t.connection]
		if s == nil {
			s = &Session{Label: "InnoDB transaction " + t.id, State: "without a connection"}
			r.sessions = append(r.sessions, s)
		}
		t.session, s.inTransaction, s.Age = s, true, t.age
		if t.hasOwnID() {
			s.incarnation = t.id + " " + t.started
		}
		if s.Idle {
			s.State = "idle in transaction"
		}
	}
	return nil
}

// hasOwnID is false for a transaction that has not written. MariaDB shows those as 0, and
// MySQL as a number from 2^48 up that the connection's next transaction may have too.
func (t *innodbTransaction) hasOwnID() bool {
	id, err := strconv.ParseUint(t.id, 10, 48)
	return err == nil && id != 0
}

const (
	// Both queries give the waiter and its lock, the blocker and its lock, and then what is asked for.
	mariadbWaitsQuery = `SELECT requesting_trx_id, requested_lock_id, blocking_trx_id, blocking_lock_id, lock_mode, lock_table, lock_index, lock_data
		FROM information_schema.innodb_lock_waits JOIN information_schema.innodb_locks ON lock_id = requested_lock_id`
	mysqlWaitsQuery = `SELECT requesting_engine_transaction_id, requesting_engine_lock_id, blocking_engine_transaction_id, blocking_engine_lock_id,
			lock_mode, CONCAT(object_schema, '.', object_name), index_name, lock_data
		FROM performance_schema.data_lock_waits JOIN performance_schema.data_locks ON engine_lock_id = requesting_engine_lock_id`
)

func (r *innodbReader) readRowWaits(ctx context.Context) (err error) {
	byID, anyWaits := map[string][]*innodbTransaction{}, false
	for _, t := range r.transactions {
		if t.hasLocks {
			byID[t.id] = append(byID[t.id], t)
		}
		anyWaits = anyWaits || t.requestedLock != ""
	}
	var rows [][]string
	switch {
	case !anyWaits:
		return nil
	case r.conn.Product == server.MariaDB:
		rows, err = r.conn.Query(ctx, mariadbWaitsQuery)
	default:
		rows, err = r.queryPerformanceSchema(ctx, mysqlWaitsQuery)
	}
	byRequest := map[string][][]string{}
	for _, row := range rows {
		byRequest[row[1]] = append(byRequest[row[1]], row)
	}
	for _, t := range r.transactions {
		if t.requestedLock != "" {
			r.addRowWaits(t, byRequest, byID)
		}
	}
	return err
}

func (r *innodbReader) addRowWaits(waiter *innodbTransaction, byRequest map[string][][]string, byID map[string][]*innodbTransaction) {
	rows := byRequest[waiter.requestedLock]
	wait := Wait{Waiter: waiter.session, Lock: "a row", Age: waiter.waitAge, request: waiter.requestedLock + " " + waiter.waitStarted}
	if len(rows) == 0 && r.conn.Product == server.MySQL && !r.hasPerformanceSchema {
		wait.whyUnknown = "MySQL shows the holder only in performance_schema"
		r.waits = append(r.waits, &wait)
	}
	added := map[*Session]bool{}
	hasHolder := slices.ContainsFunc(rows, func(row []string) bool { return byRequest[row[3]] == nil })
	for _, row := range rows {
		// One who is ahead in the same mode waits for the same holders. Leaving those out keeps
		// a long queue from having an edge for each pair. On MariaDB, a lock that is held has
		// the same id as a request to upgrade it, which the server then sees for itself.
		if ahead := byRequest[row[3]]; hasHolder && ahead != nil && ahead[0][4] == row[4] {
			continue
		}
		w := wait
		w.Lock = describeRowLock(row[4], row[5], row[6], row[7])
		var candidates []*innodbTransaction
		for _, t := range byID[row[2]] {
			if t != waiter {
				candidates = append(candidates, t)
			}
		}
		switch len(candidates) {
		case 0: // It began after the transactions were read.
			continue
		case 1:
			w.Blocker, w.Queued = candidates[0].session, candidates[0].requestedLock == row[3]
		default:
			w.whyUnknown = "MariaDB does not tell apart the transactions that hold only shared locks"
		}
		if !added[w.Blocker] {
			r.waits, added[w.Blocker] = append(r.waits, &w), true
		}
	}
}

func describeRowLock(mode, table, index, key string) string {
	table = strings.ReplaceAll(table, "`", "")
	place := "row (" + key + ")"
	switch {
	case index == "":
		return "a lock in mode " + mode + " on table " + table
	case key == "":
		place = "a row" // Its page is not in memory.
	case strings.HasPrefix(key, "supremum"):
		place = "the gap after the last row of a page"
	case strings.Contains(mode, ",GAP"):
		place = "the gap before " + place
	}
	if index != "PRIMARY" {
		place += " in index " + index
	}
	return place + " of " + table
}
