//go:build servers

package engine_test

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
	"github.com/lockstep/lockstep/ref/lock/engine"
	"github.com/lockstep/lockstep/spec"
)

// innodb is a real server, with a connection for each client.
type innodb struct {
	t       *testing.T
	product dbtest.Product
	admin   *sql.DB
	conns   map[spec.Txn]*sql.Conn
	threads map[spec.Txn]string
	busy    map[spec.Txn]bool
	ended   chan ending
}

type ending struct {
	client spec.Txn
	err    error
}

func startInnoDB(t *testing.T, product dbtest.Product) *innodb {
	db := &innodb{
		t: t, product: product, admin: dbtest.Start(t, product).Open(), ended: make(chan ending, len(clients)),
		conns: map[spec.Txn]*sql.Conn{}, threads: map[spec.Txn]string{}, busy: map[spec.Txn]bool{},
	}
	for _, client := range clients {
		conn, err := db.admin.Conn(t.Context())
		db.must(err)
		t.Cleanup(func() { conn.Close() })
		var thread string
		db.must(conn.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&thread))
		db.conns[client], db.threads[client] = conn, thread
		db.tell(client, "SET autocommit = 0")
	}
	return db
}

func (db *innodb) must(err error) {
	db.t.Helper()
	if err != nil {
		db.t.Fatal(err)
	}
}

func (db *innodb) tell(client spec.Txn, query string) {
	_, err := db.conns[client].ExecContext(db.t.Context(), query)
	db.must(err)
}

func (db *innodb) administer(format string, args ...any) {
	_, err := db.admin.Exec(fmt.Sprintf(format, args...))
	db.must(err)
}

// create makes the tables anew: deleted rows would linger, and be locked.
func (db *innodb) create(tables []engine.Table) {
	for i := range tables {
		db.administer("DROP TABLE IF EXISTS %s", tables[len(tables)-1-i].Name)
	}
	for _, table := range tables {
		column := "v INT"
		if table.References != "" {
			column = "parent INT, FOREIGN KEY (parent) REFERENCES " + table.References + " (id)"
		}
		db.administer("CREATE TABLE %s (id INT PRIMARY KEY, %s) ENGINE=InnoDB STATS_PERSISTENT=0", table.Name, column)
		for _, key := range table.Keys {
			db.administer("INSERT INTO %s VALUES (%d, 0)", table.Name, key)
		}
	}
}

func (db *innodb) begin(client spec.Txn, statement engine.Statement) {
	db.busy[client] = true
	conn := db.conns[client]
	go func() {
		_, err := conn.ExecContext(db.t.Context(), statement.String())
		db.ended <- ending{client, err}
	}()
}

// rollBackAll interrupts the statements that wait, and ends every transaction.
func (db *innodb) rollBackAll() {
	for len(db.busy) > 0 {
		for client := range db.busy {
			db.administer("KILL QUERY %s", db.threads[client])
			break
		}
		select {
		case e := <-db.ended:
			delete(db.busy, e.client)
		case <-time.After(100 * time.Millisecond):
		}
	}
	for _, client := range clients {
		db.tell(client, "ROLLBACK")
	}
}

// observe watches until every statement has ended or is in a lock wait, and that
// has lasted. The server enqueues a request before it looks for a deadlock, so
// what differs from the expected is given far longer to change.
func (db *innodb) observe(expected outcome) outcome {
	replies := map[spec.Txn]engine.Status{}
	var last outcome
	since := time.Now()
	for {
		select {
		case e := <-db.ended:
			delete(db.busy, e.client)
			replies[e.client] = db.status(e.err)
			continue
		case <-time.After(time.Millisecond):
		}
		now, atRest := db.look(replies)
		if !atRest || now != last {
			last, since = now, time.Now()
		} else if now == expected || time.Since(since) > 400*time.Millisecond {
			return now
		}
	}
}

func (db *innodb) status(err error) engine.Status {
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return engine.Status(failure.Number)
	}
	db.must(err)
	return engine.OK
}

var transactionSummary = regexp.MustCompile(
	`(?m)^(LOCK WAIT )?(\d+) lock struct.*?(?:undo log entries (\d+))?\n\w+ thread id (\d+),`)

// look reads SHOW ENGINE INNODB STATUS, since INNODB_TRX is a cache that may be
// a tenth of a second old.
func (db *innodb) look(replies map[spec.Txn]engine.Status) (now outcome, atRest bool) {
	var engineName, name, report string
	db.must(db.admin.QueryRow("SHOW ENGINE INNODB STATUS").Scan(&engineName, &name, &report))
	_, report, _ = strings.Cut(report, "LIST OF TRANSACTIONS")
	summaries := transactionSummary.FindAllStringSubmatch(report, -1)
	atRest = true
	for i, client := range clients {
		now[i].status, now[i].replied = replies[client]
		for _, summary := range summaries {
			if summary[4] == db.threads[client] {
				structures, _ := strconv.Atoi(summary[2])
				undo, _ := strconv.Atoi(summary[3])
				now[i].blocked, now[i].weight = summary[1] != "", structures+undo
			}
		}
		atRest = atRest && now[i].blocked == db.busy[client]
	}
	return now, atRest
}
