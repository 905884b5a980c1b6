package inspect

import (
	"context"
	"encoding/hex"
	"strings"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/format/xid"
)

// queryPerformanceSchema returns no rows if performance_schema is off or may not be read.
func (r *innodbReader) queryPerformanceSchema(ctx context.Context, sql string) ([][]string, error) {
	if !r.hasPerformanceSchema {
		return nil, nil
	}
	rows, err := r.conn.Query(ctx, sql)
	if server.IsDenied(err) {
		r.hasPerformanceSchema = false
		r.gaps = append(r.gaps, "XIDs and metadata locks are hidden: GRANT SELECT ON performance_schema.* to this user")
		return nil, nil
	}
	return rows, err
}

// readNames reads what can tie a session to a global transaction. All of it is in
// performance_schema, but for the statement that is running.
func (r *innodbReader) readNames(ctx context.Context) error {
	if err := r.checkPerformanceSchema(ctx); err != nil {
		return err
	}
	// The first column of each query is a connection's id.
	for _, part := range []struct {
		query string
		apply func(s *Session, row []string)
	}{
		{
			// Of a stored program's nested statements, the outermost comes last.
			`SELECT processlist_id, event_id, sql_text FROM performance_schema.events_statements_current
				JOIN performance_schema.threads USING (thread_id) ORDER BY event_id DESC`,
			r.applyStatement,
		},
		{
			`SELECT processlist_id, xid_format_id, xid_gtrid, xid_bqual FROM performance_schema.events_transactions_current
				JOIN performance_schema.threads USING (thread_id) WHERE state = 'ACTIVE' AND xid_gtrid IS NOT NULL`,
			applyXID,
		},
		{
			// Other variables are not read, since they may hold anything.
			`SELECT processlist_id, variable_name, CAST(variable_value AS CHAR) FROM performance_schema.user_variables_by_thread
				JOIN performance_schema.threads USING (thread_id) WHERE LOWER(variable_name) IN ('` + strings.Join(transactionKeys, "', '") + `')`,
			applyAttribute,
		},
		{
			// The names that start with an underscore describe the driver.
			`SELECT processlist_id, attr_name, attr_value FROM performance_schema.session_connect_attrs
				WHERE LEFT(attr_name, 1) <> '_' ORDER BY attr_name`,
			applyAttribute,
		},
	} {
		rows, err := r.queryPerformanceSchema(ctx, part.query)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if s := r.byID[row[0]]; s != nil {
				part.apply(s, row)
			}
		}
	}
	return nil
}

func (r *innodbReader) checkPerformanceSchema(ctx context.Context) error {
	rows, err := r.conn.Query(ctx, "SELECT @@performance_schema")
	if err != nil {
		return err
	}
	if r.hasPerformanceSchema = rows[0][0] == "1"; !r.hasPerformanceSchema {
		r.hints = append(r.hints, "it shows XIDs, connection attributes and idle sessions' statements only with performance_schema = ON")
	}
	rows, err = r.queryPerformanceSchema(ctx, `SELECT CONCAT(name, ' in performance_schema.setup_consumers') FROM performance_schema.setup_consumers
			WHERE name IN ('events_statements_current', 'events_transactions_current') AND enabled = 'NO'
		UNION SELECT CONCAT(name, ' in performance_schema.setup_instruments') FROM performance_schema.setup_instruments
			WHERE name = 'transaction' AND enabled = 'NO'`)
	var disabled []string
	for _, row := range rows {
		disabled = append(disabled, row[0])
	}
	if len(disabled) > 0 {
		r.hints = append(r.hints, "for XIDs and idle sessions' statements, enable "+strings.Join(disabled, ", "))
	}
	return err
}

func (r *innodbReader) applyStatement(s *Session, row []string) {
	if r.conn.Product == server.MySQL {
		r.statements[s].id = row[1]
	}
	if s.Idle {
		s.Statement = row[2]
	}
}

func applyAttribute(s *Session, row []string) {
	s.attributes = append(s.attributes, attribute{row[1], row[2]})
}

func applyXID(s *Session, row []string) {
	s.setXID(row[1], decodeXIDPart(row[2]), decodeXIDPart(row[3]))
}

// decodeXIDPart undoes the hexadecimal that performance_schema uses for a part that is
// not printable. It ends that with a zero byte.
func decodeXIDPart(shown string) string {
	if digits, isHex := strings.CutPrefix(strings.TrimSuffix(shown, "\x00"), "0x"); isHex {
		if raw, err := hex.DecodeString(digits); err == nil && !isPrintableASCII(string(raw)) {
			return string(raw)
		}
	}
	return shown
}

func (s *Session) setXID(format, global, qualifier string) {
	s.globalID, s.XID = xid.XID{Global: global}.Name(), quoteInnoDB(global)
	if qualifier != "" || format != "1" {
		s.XID += "," + quoteInnoDB(qualifier)
	}
	if format != "1" {
		s.XID += "," + format
	}
}

// quoteInnoDB writes a string constant that means the same in every sql_mode.
func quoteInnoDB(text string) string {
	if isPrintableASCII(text) && !strings.ContainsAny(text, `'\`) {
		return "'" + text + "'"
	}
	return "X'" + hex.EncodeToString([]byte(text)) + "'"
}

func isPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
