package server

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// InnoDBCacheTime is just over the 100 ms for which InnoDB's tables in
// information_schema must go unread, by anyone, before it fills them again.
const InnoDBCacheTime = 110 * time.Millisecond

// innodb is MySQL or MariaDB.
type innodb struct {
	pool      *sql.DB
	conn      *sql.Conn
	isMariaDB bool
}

func (c *Conn) connectInnoDB(ctx context.Context, config *mysql.Config, access accessMode) error {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	m := &innodb{pool: sql.OpenDB(connector)}
	if m.conn, err = m.pool.Conn(ctx); err != nil {
		m.pool.Close()
		return err
	}
	if err := m.setSession(ctx, access); err != nil {
		m.close()
		return err
	}
	c.Product = MySQL
	if m.isMariaDB {
		c.Product, c.CacheTime = MariaDB, InnoDBCacheTime
	}
	c.dialect, c.sql = m, statements{
		connectionID:     "SELECT CONNECTION_ID()",
		tableOptions:     "ENGINE = InnoDB",
		commitPrepared:   "XA COMMIT '%s'",
		rollbackPrepared: "XA ROLLBACK '%s'",
		cancel:           "KILL QUERY %d",
		terminate:        "KILL CONNECTION %d",
	}
	return nil
}

// setSession overrides the server's defaults, and finds out which product it is. It
// leaves the lock wait timeouts alone, since a wait that times out is simply retried.
func (m *innodb) setSession(ctx context.Context, access accessMode) error {
	err := m.run(ctx,
		// The limits would cut listings short, and with autocommit off a plain read would
		// open a transaction that makes XA START fail. The time zone is that of InnoDB's tables.
		`SET sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0,
			autocommit = 1, completion_type = 'NO_CHAIN', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
			wait_timeout = 28800, time_zone = 'SYSTEM', NAMES utf8mb4`,
		// Versioned comments run each of these only on the product that has the variables.
		"SET autocommit = 1 /*M! , max_statement_time = 0, idle_transaction_timeout = 0, "+
			"idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0 */ /*!50708 , max_execution_time = 0 */",
		// Under READ UNCOMMITTED, a read would see the writes of prepared branches.
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, "+string(access))
	if err != nil {
		return err
	}
	version, err := m.query(ctx, "SELECT VERSION()")
	m.isMariaDB = err == nil && strings.Contains(version[0][0], "MariaDB")
	return err
}

func (m *innodb) close() {
	m.conn.Close()
	m.pool.Close()
}

func (m *innodb) query(ctx context.Context, statement string) ([][]string, error) {
	result, err := m.conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, classify(err)
	}
	defer result.Close()
	var rows [][]string
	columns, _ := result.Columns() // Err reports a failure.
	for result.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := result.Scan(targets...); err != nil {
			return nil, classify(err)
		}
		row := make([]string, len(columns))
		for i, value := range values {
			row[i] = value.String
		}
		rows = append(rows, row)
	}
	return rows, classify(result.Err())
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	switch refusal, ok := errors.AsType[*mysql.MySQLError](err); {
	case !ok, slices.Contains([]uint16{1053, 1927, 4031}, refusal.Number): // Shutting down, killed, idle too long.
		return fmt.Errorf("%w: %w", ErrLost, err)
	case slices.Contains([]uint16{1205, 1213, 1317, 1969, 3024}, refusal.Number): // Timed out, deadlocked, cancelled.
		return fmt.Errorf("%w: %w", ErrGaveUp, err)
	case refusal.Number == 1146:
		return fmt.Errorf("%w: %w", errNoTable, err)
	default:
		return err
	}
}

// IsDenied reports whether MySQL or MariaDB refused a statement for lack of a privilege.
func IsDenied(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	// MySQL answers XA RECOVER without XA_RECOVER_ADMIN with a general XA error, 1401.
	return ok && slices.Contains([]uint16{1044, 1142, 1143, 1227, 1401}, refusal.Number)
}

func (m *innodb) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := m.query(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// claim takes a named lock, which any user can trace to its connection.
func (m *innodb) claim(ctx context.Context, owner Owner, slot int) (bool, error) {
	rows, err := m.query(ctx, fmt.Sprintf("SELECT GET_LOCK('%s_%d', 0)", owner, slot))
	return err == nil && rows[0][0] == "1", err
}

func (m *innodb) others(ctx context.Context, owner Owner) ([][]string, error) {
	slots := make([]string, MaxConnections)
	for slot := range slots {
		slots[slot] = fmt.Sprintf("SELECT IS_USED_LOCK('%s_%d') AS id", owner, slot)
	}
	return m.query(ctx, "SELECT id FROM ("+strings.Join(slots, " UNION ")+") AS slots WHERE id <> CONNECTION_ID()")
}

func (m *innodb) canPrepare(ctx context.Context, _ int) error {
	rows, err := m.query(ctx, "SELECT @@read_only, @@performance_schema")
	switch {
	case err != nil:
		return err
	case rows[0][0] != "0" && rows[0][0] != "OFF":
		return errors.New("read_only is on: set it to OFF, or give the primary")
	case !m.isMariaDB && rows[0][1] != "1":
		return errors.New("performance_schema is off, so lock waits can't be seen: set it to ON, and restart the server")
	}
	if _, err := m.waits(ctx); err != nil && !errors.Is(err, ErrStale) {
		return fmt.Errorf("lock waits can't be seen: grant PROCESS on MariaDB, or SELECT on performance_schema.* on MySQL: %w", err)
	}
	return nil
}

func (m *innodb) prepared(ctx context.Context) ([]string, error) {
	rows, err := m.query(ctx, "XA RECOVER")
	if err != nil && !errors.Is(err, ErrLost) {
		return nil, fmt.Errorf("prepared branches can't be listed: grant XA_RECOVER_ADMIN: %w", err)
	}
	// Ours have the default format, and no branch qualifier.
	return column(slices.DeleteFunc(rows, func(row []string) bool { return row[0] != "1" || row[2] != "0" }), 3), err
}

func (m *innodb) begin(ctx context.Context, branch string) error {
	return m.run(ctx, "XA START '"+branch+"'")
}

func (m *innodb) prepare(ctx context.Context, branch string) error {
	return m.run(ctx, "XA END '"+branch+"'", "XA PREPARE '"+branch+"'")
}

func (m *innodb) commitAlone(ctx context.Context, branch string) error {
	return m.run(ctx, "XA END '"+branch+"'", "XA COMMIT '"+branch+"' ONE PHASE")
}

func (m *innodb) rollback(ctx context.Context, branch string) error {
	_ = m.run(ctx, "XA END '"+branch+"'") // It fails if the server has given the branch up already.
	return m.run(ctx, "XA ROLLBACK '"+branch+"'")
}

func (m *innodb) waits(ctx context.Context) ([][]string, error) {
	if m.isMariaDB {
		return m.cachedWaits(ctx)
	}
	return m.query(ctx, `SELECT waiter.processlist_id, blocker.processlist_id
		FROM performance_schema.data_lock_waits
		JOIN performance_schema.threads waiter ON waiter.thread_id = requesting_thread_id
		JOIN performance_schema.threads blocker ON blocker.thread_id = blocking_thread_id`)
}

func (m *innodb) cachedWaits(ctx context.Context) ([][]string, error) {
	if err := refreshInnoDBTables(ctx, m); err != nil {
		return nil, err
	}
	return m.query(ctx, `SELECT waiter.trx_mysql_thread_id, blocker.trx_mysql_thread_id
		FROM information_schema.innodb_lock_waits
		JOIN information_schema.innodb_trx waiter ON waiter.trx_id = requesting_trx_id
		JOIN information_schema.innodb_trx blocker ON blocker.trx_id = blocking_trx_id`)
}

// RefreshInnoDBTables makes MySQL or MariaDB refill the cache behind InnoDB's tables in
// information_schema. It returns ErrStale if they were read within InnoDBCacheTime.
func (c *Conn) RefreshInnoDBTables(ctx context.Context) error {
	return refreshInnoDBTables(ctx, c.dialect)
}

// refreshInnoDBTables proves that the cache is fresh by finding its own query there.
func refreshInnoDBTables(ctx context.Context, d dialect) error {
	if _, err := d.query(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
		return err
	}
	rows, err := d.query(ctx, fmt.Sprintf(`SELECT 1 FROM information_schema.innodb_trx
		WHERE trx_mysql_thread_id = CONNECTION_ID() AND trx_query LIKE '%%%d%%'`, rand.Uint64()))
	_, commitErr := d.query(ctx, "COMMIT")
	if err = cmp.Or(err, commitErr); err == nil && len(rows) == 0 {
		return ErrStale
	}
	return err
}
