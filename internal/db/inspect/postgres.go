package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/format/xid"
)

// The query also sets what the later ones rely on: times that any session can read back.
const postgresIdentityQuery = `SELECT split_part(current_setting('server_version'), ' ', 1),
	extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_setting('port'),
	set_config('DateStyle', 'ISO', false), set_config('application_name', 'lockstep db inspect', false)`

// postgresReader builds a snapshot of PostgreSQL 13 or later.
type postgresReader struct {
	snapshot
	conn *server.Conn
	// byPID also leads from a parallel worker to its leader.
	byPID map[string]*Session
	// byXID finds a prepared transaction by its 32-bit transaction id.
	byXID map[string]*Session
	// statements has what is known of the statement that each session runs.
	statements map[*Session]statementStart
	mayWait    bool
}

type statementStart struct {
	time string
	age  Age
}

func readPostgres(ctx context.Context, conn *server.Conn) (*snapshot, error) {
	r := &postgresReader{conn: conn, byPID: map[string]*Session{}, byXID: map[string]*Session{}, statements: map[*Session]statementStart{}}
	for _, step := range []func(context.Context) error{r.checkPrivilege, r.readSessions, r.readPrepared, r.readWaits} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &r.snapshot, nil
}

func (r *postgresReader) checkPrivilege(ctx context.Context) error {
	rows, err := r.conn.Query(ctx, "SELECT pg_has_role('pg_read_all_stats', 'USAGE'), quote_ident(current_user)")
	if err == nil && rows[0][0] != "t" {
		r.gaps, r.mayWait = append(r.gaps, "other users' sessions are hidden: GRANT pg_read_all_stats TO "+rows[0][1]), true
	}
	return err
}

func (r *postgresReader) readSessions(ctx context.Context) error {
	rows, err := r.conn.Query(ctx, `SELECT pid, leader_pid, usename, datname, application_name, coalesce(state, backend_type), query,
			backend_start, xact_start, query_start, extract(epoch FROM clock_timestamp() - xact_start),
			extract(epoch FROM clock_timestamp() - query_start), wait_event_type
		FROM pg_stat_activity WHERE pid <> pg_backend_pid() ORDER BY leader_pid NULLS FIRST, pid`)
	untracked := false
	for _, row := range rows {
		pid, leader, connected, began, queryBegan := row[0], row[1], row[7], row[8], row[9]
		r.mayWait = r.mayWait || row[12] == "Lock"
		if leader != "" && leader != pid {
			r.byPID[pid] = r.byPID[leader]
			continue
		}
		s := &Session{
			ID: pid, Label: "process " + pid, User: row[2], Database: row[3], State: row[5], Statement: row[6],
			Idle: strings.HasPrefix(row[5], "idle"), Age: parseAge(row[10]),
			attributes: []attribute{{applicationName, row[4]}}, inTransaction: began != "", inExtension: row[12] == "Extension",
			// Outside a transaction, a session can still hold advisory locks.
			incarnation: cmp.Or(began, queryBegan),
		}
		// By the time someone runs this, a pooled connection may be serving another transaction.
		s.endStatement = fmt.Sprintf("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s AND xact_start = '%s';", pid, began)
		if began == "" {
			s.endStatement = fmt.Sprintf("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s AND backend_start = '%s';", pid, connected)
		}
		untracked = untracked || s.State == "disabled"
		r.sessions, r.byPID[pid], r.statements[s] = append(r.sessions, s), s, statementStart{queryBegan, parseAge(row[11])}
	}
	if untracked {
		r.gaps = append(r.gaps, "some sessions don't show what they do: set track_activities = on")
	}
	return err
}

func (r *postgresReader) readPrepared(ctx context.Context) error {
	rows, err := r.conn.Query(ctx, `SELECT gid, transaction, owner, database, extract(epoch FROM clock_timestamp() - prepared)
		FROM pg_prepared_xacts ORDER BY prepared`)
	for _, row := range rows {
		quoted := quotePostgres(row[0])
		s := &Session{
			Label: "branch " + quoted, XID: quoted, Prepared: true, State: preparedState, User: row[2], Database: row[3], Age: parseAge(row[4]),
			globalID: xid.FromPostgres(row[0]).Name(), incarnation: row[1], inTransaction: true,
		}
		r.sessions, r.byXID[row[1]] = append(r.sessions, s), s
	}
	return err
}

// quotePostgres writes a string constant that is safe to paste, and all printable.
func quotePostgres(text string) string {
	var quoted strings.Builder
	prefix := ""
	for _, r := range text {
		switch {
		case r == '\'':
			quoted.WriteString("''")
		case r == '\\' || !unicode.IsPrint(r):
			prefix = "E"
			fmt.Fprintf(&quoted, `\U%08X`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return prefix + "'" + quoted.String() + "'"
}
