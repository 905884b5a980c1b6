// Package server speaks the SQL of prepared transactions and lock waits to
// PostgreSQL, MySQL and MariaDB. It writes only to the table, the branches and
// the connections that carry its Owner's name.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// MaxConnections is how many connections an Owner may have.
const MaxConnections = 65

const (
	// claimWait is how long a server may take to notice that a process has died.
	claimWait = 5 * time.Second
	pollPause = 10 * time.Millisecond
)

// prefix starts the name of everything that any Owner makes.
const prefix = "lockstep_"

// Owner identifies what belongs to one log on one server.
type Owner struct {
	Log    uint64
	Server int
}

// String is the name of the owner's table, and starts those of its branches and connections.
func (o Owner) String() string { return fmt.Sprintf("%s%016x_%d", prefix, o.Log, o.Server) }

// Product is a kind of server.
type Product string

// The products.
const (
	Postgres Product = "PostgreSQL"
	MySQL    Product = "MySQL"
	MariaDB  Product = "MariaDB"
)

// ConnID is the server's number for a connection.
type ConnID int64

// Wait says that one connection waits for another, which holds a lock or is ahead in its queue.
type Wait struct{ Waiter, Blocker ConnID }

// The kinds of error that callers tell apart.
var (
	// ErrLost means that what became of the statement is not known.
	ErrLost = errors.New("connection lost")
	// ErrGaveUp means that a wait for a lock was cancelled or timed out.
	ErrGaveUp = errors.New("wait for a lock ended")
	// ErrStale means that the server answered from a cache.
	ErrStale = errors.New("the catalog of waits is stale")

	errNoTable = errors.New("no such table")
)

// dialect is what differs between the products, on one connection.
type dialect interface {
	// query runs one statement and returns its rows as text.
	query(ctx context.Context, sql string) ([][]string, error)
	close()
	// claim tries to take a slot, which marks the connection as the owner's.
	claim(ctx context.Context, owner Owner, slot int) (free bool, err error)
	others(ctx context.Context, owner Owner) ([][]string, error)
	canPrepare(ctx context.Context, branches int) error
	prepared(ctx context.Context) ([]string, error)
	begin(ctx context.Context, branch string) error
	prepare(ctx context.Context, branch string) error
	rollback(ctx context.Context, branch string) error
	commitAlone(ctx context.Context, branch string) error
	waits(ctx context.Context) ([][]string, error)
}

// statements holds the SQL that differs between products only in wording. Each %s is a
// branch, and each %d a connection.
type statements struct {
	connectionID, tableOptions       string
	commitPrepared, rollbackPrepared string
	cancel, terminate                string
}

// Conn is one connection. It runs one call at a time.
type Conn struct {
	ID ConnID
	// Product is the kind of server that answered.
	Product Product
	// CacheTime is how long to pause between calls of Waits for each to be fresh.
	CacheTime time.Duration

	dialect
	sql   statements
	owner Owner
}

// Connect opens a connection, and sets each session variable that this package
// relies on, whatever the server's defaults are.
func Connect(ctx context.Context, address Address, owner Owner) (*Conn, error) {
	return open(ctx, address, owner, readWrite)
}

// ConnectReadOnly is like Connect, but the server refuses the connection's writes.
func ConnectReadOnly(ctx context.Context, address Address) (*Conn, error) {
	return open(ctx, address, Owner{}, readOnly)
}

// accessMode is a transaction's access mode, as SQL spells it.
type accessMode string

const (
	readWrite accessMode = "READ WRITE"
	readOnly  accessMode = "READ ONLY"
)

func open(ctx context.Context, address Address, owner Owner, access accessMode) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	c := &Conn{owner: owner}
	var err error
	if address.postgres != nil {
		err = c.connectPostgres(ctx, address.postgres, access)
	} else {
		err = c.connectInnoDB(ctx, address.mysql, access)
	}
	if err != nil {
		return nil, err
	}
	id, err := c.number(ctx, c.sql.connectionID)
	if err != nil {
		c.close()
		return nil, err
	}
	c.ID = ConnID(id)
	return c, nil
}

// Close closes the connection. The server rolls back what is not prepared.
func (c *Conn) Close() { c.close() }

// Query runs one statement and returns its rows as text, with "" for NULL.
func (c *Conn) Query(ctx context.Context, sql string) ([][]string, error) { return c.query(ctx, sql) }

// Ping returns ErrLost if the connection is dead.
func (c *Conn) Ping(ctx context.Context) error { return c.exec(ctx, "SELECT 1") }

// Claim marks the connection as the owner's, and holds a slot below MaxConnections
// until it closes. It fails if another connection keeps that slot.
func (c *Conn) Claim(ctx context.Context, slot int) error {
	for start := time.Now(); time.Since(start) < claimWait; time.Sleep(pollPause) {
		if free, err := c.claim(ctx, c.owner, slot); free || err != nil {
			return err
		}
	}
	others, err := c.others(ctx, c.owner)
	return cmp.Or(err, fmt.Errorf("another process is using this log, or a copy of it. "+
		"If its machine has gone down, end its connections %v on the server", column(others, 0)))
}

// Evict ends the owner's other connections and waits until they are gone. Until
// then, one of a dead process may still be preparing a branch.
func (c *Conn) Evict(ctx context.Context) error {
	for {
		others, err := c.others(ctx, c.owner)
		if err != nil || len(others) == 0 {
			return err
		}
		for _, row := range others {
			// It may have left by itself; if not, it is listed again.
			_ = c.exec(ctx, c.sql.terminate, parseID(row[0]))
		}
		time.Sleep(pollPause)
	}
}

// CanPrepare names the setting to change if the server can't prepare so many
// branches at once, or can't show who waits for whom.
func (c *Conn) CanPrepare(ctx context.Context, branches int) error {
	return c.canPrepare(ctx, branches)
}

// AnyPrepared lists the prepared branches of every Owner.
func (c *Conn) AnyPrepared(ctx context.Context) ([]string, error) {
	all, err := c.prepared(ctx)
	var branches []string
	for _, branch := range all {
		if branchPattern.MatchString(branch) {
			branches = append(branches, branch)
		}
	}
	return branches, err
}

// branchPattern also keeps a name from the server's list harmless in a statement.
var branchPattern = regexp.MustCompile(`^` + prefix + `[0-9a-f]{16}_\d+_t\d+\.\d+$`)

// Prepared lists the owner's prepared branches. It is never nil.
func (c *Conn) Prepared(ctx context.Context) ([]spec.Txn, error) {
	branches, err := c.AnyPrepared(ctx)
	txns := []spec.Txn{}
	for _, branch := range branches {
		if txn, ours := strings.CutPrefix(branch, c.branch("")); ours {
			txns = append(txns, spec.Txn(txn))
		}
	}
	return txns, err
}

func (c *Conn) branch(txn spec.Txn) string { return c.owner.String() + "_" + string(txn) }

// Begin starts a branch. The name of txn is "t", digits, "." and digits.
func (c *Conn) Begin(ctx context.Context, txn spec.Txn) error {
	return c.begin(ctx, c.branch(txn))
}

// Prepare makes the connection's branch durable and undecided.
func (c *Conn) Prepare(ctx context.Context, txn spec.Txn) error { return c.prepare(ctx, c.branch(txn)) }

// Rollback ends the connection's branch before it is prepared.
func (c *Conn) Rollback(ctx context.Context, txn spec.Txn) error {
	return c.rollback(ctx, c.branch(txn))
}

// Finish ends a prepared branch. "Unknown id" is an error like any other, since it
// does not tell committed from aborted or still attached to a dead connection.
func (c *Conn) Finish(ctx context.Context, txn spec.Txn, outcome spec.Outcome) error {
	if outcome == spec.Commit {
		return c.exec(ctx, c.sql.commitPrepared, c.branch(txn))
	}
	return c.exec(ctx, c.sql.rollbackPrepared, c.branch(txn))
}

// Cancel interrupts the statement that another of the owner's connections is running.
func (c *Conn) Cancel(ctx context.Context, other *Conn) error {
	return c.exec(ctx, c.sql.cancel, other.ID)
}

// Waits reads the server's wait-for edges as they are now, or returns ErrStale.
func (c *Conn) Waits(ctx context.Context) ([]Wait, error) {
	rows, err := c.waits(ctx)
	waits := make([]Wait, len(rows))
	for i, row := range rows {
		waits[i] = Wait{parseID(row[0]), parseID(row[1])}
	}
	return waits, err
}

// parseID gives 0, which is no connection, for NULL.
func parseID(text string) ConnID {
	id, _ := strconv.ParseInt(text, 10, 64)
	return ConnID(id)
}

func (c *Conn) exec(ctx context.Context, format string, args ...any) error {
	_, err := c.query(ctx, fmt.Sprintf(format, args...))
	return err
}

func (c *Conn) number(ctx context.Context, sql string) (int64, error) {
	rows, err := c.query(ctx, sql)
	if err != nil {
		return 0, err
	}
	if len(rows) != 1 {
		return 0, fmt.Errorf("%d rows from %s", len(rows), sql)
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}
