package server

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/zeebo/xxh3"
)

type postgres struct{ conn *pgconn.PgConn }

func (c *Conn) connectPostgres(ctx context.Context, config *pgconn.Config, access accessMode) error {
	// The name is checked too, because the server may have reused a process id.
	ourBackends := fmt.Sprintf("FROM pg_stat_activity WHERE application_name = '%s'", c.owner)
	conn, err := pgconn.ConnectConfig(ctx, config.Copy())
	if err != nil {
		return err
	}
	p := postgres{conn}
	if err := p.setSession(ctx, access); err != nil {
		p.close()
		return err
	}
	c.Product, c.dialect, c.sql = Postgres, p, statements{
		connectionID:     "SELECT pg_backend_pid()",
		commitPrepared:   "COMMIT PREPARED '%s'",
		rollbackPrepared: "ROLLBACK PREPARED '%s'",
		cancel:           "SELECT pg_cancel_backend(pid) " + ourBackends + " AND pid = %d",
		terminate:        "SELECT pg_terminate_backend(pid) " + ourBackends + " AND pid = %d",
	}
	return nil
}

// setSession overrides the defaults of the server, the database and the role. It
// leaves lock_timeout alone, since a wait that times out is simply retried.
func (p postgres) setSession(ctx context.Context, access accessMode) error {
	for _, sql := range []string{
		"SET statement_timeout = 0",
		"SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED, NOT DEFERRABLE, " + string(access),
		// Going through pg_settings skips the variables that an older version lacks.
		`SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
			('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'), ('transaction_timeout', '0'),
			('exit_on_error', 'off'), ('client_encoding', 'UTF8'), ('standard_conforming_strings', 'on')
		) AS settings (name, wanted) USING (name)`,
		// An asynchronous commit could be lost in a crash after it was reported.
		"SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'",
	} {
		if _, err := p.run(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (p postgres) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = p.conn.Close(ctx) // The socket is closed whatever the server says.
}

func (p postgres) run(ctx context.Context, sql string) (*pgconn.Result, error) {
	results, err := p.conn.Exec(ctx, sql).ReadAll()
	if err == nil {
		return results[0], nil
	}
	switch refusal, ok := errors.AsType[*pgconn.PgError](err); {
	case !ok || p.conn.IsClosed():
		err = fmt.Errorf("%w: %w", ErrLost, err)
	case refusal.Code == "57014", refusal.Code == "55P03", refusal.Code == "40P01": // Cancelled, timed out, deadlocked.
		err = fmt.Errorf("%w: %w", ErrGaveUp, err)
	case refusal.Code == "42P01":
		err = fmt.Errorf("%w: %w", errNoTable, err)
	case refusal.Hint != "": // That of PREPARE TRANSACTION names the setting.
		err = fmt.Errorf("%w. %s", err, refusal.Hint)
	}
	return new(pgconn.Result), err
}

func (p postgres) query(ctx context.Context, sql string) ([][]string, error) {
	result, err := p.run(ctx, sql)
	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, err
}

// expect checks the command tag: after a failed statement, PREPARE TRANSACTION
// and COMMIT raise no error, and answer ROLLBACK.
func (p postgres) expect(ctx context.Context, tag, sql string) error {
	result, err := p.run(ctx, sql)
	if err == nil && result.CommandTag.String() != tag {
		return fmt.Errorf("%s was answered with %s", tag, result.CommandTag)
	}
	return err
}

func (p postgres) claim(ctx context.Context, owner Owner, slot int) (bool, error) {
	key := xxh3.HashString(fmt.Sprintf("%s_%d", owner, slot)) >> 1 // A positive bigint.
	rows, err := p.query(ctx, fmt.Sprintf("SELECT pg_try_advisory_lock(%d)", key))
	if err != nil || rows[0][0] != "t" {
		return false, err
	}
	return true, p.expect(ctx, "SET", fmt.Sprintf("SET application_name = '%s'", owner))
}

func (p postgres) others(ctx context.Context, owner Owner) ([][]string, error) {
	return p.query(ctx, fmt.Sprintf("SELECT pid FROM pg_stat_activity WHERE application_name = '%s' AND pid <> pg_backend_pid()", owner))
}

func (p postgres) canPrepare(ctx context.Context, branches int) error {
	rows, err := p.query(ctx, "SHOW max_prepared_transactions")
	if err != nil {
		return err
	}
	if limit, _ := strconv.Atoi(rows[0][0]); limit < branches {
		return fmt.Errorf("max_prepared_transactions is %d: set it to %d or more in postgresql.conf, and restart the server", limit, branches)
	}
	return nil
}

func (p postgres) prepared(ctx context.Context) ([]string, error) {
	rows, err := p.query(ctx, "SELECT gid FROM pg_prepared_xacts")
	return column(rows, 0), err
}

func (p postgres) begin(ctx context.Context, _ string) error {
	return p.expect(ctx, "BEGIN", "BEGIN ISOLATION LEVEL READ COMMITTED")
}

func (p postgres) prepare(ctx context.Context, branch string) error {
	return p.expect(ctx, "PREPARE TRANSACTION", "PREPARE TRANSACTION '"+branch+"'")
}

func (p postgres) rollback(ctx context.Context, _ string) error {
	return p.expect(ctx, "ROLLBACK", "ROLLBACK")
}

func (p postgres) commitAlone(ctx context.Context, _ string) error {
	return p.expect(ctx, "COMMIT", "COMMIT")
}

func (p postgres) waits(ctx context.Context) ([][]string, error) {
	return p.query(ctx, `SELECT pid, unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
		WHERE application_name = current_setting('application_name') AND wait_event_type = 'Lock'`)
}

func column(rows [][]string, at int) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[at]
	}
	return values
}
