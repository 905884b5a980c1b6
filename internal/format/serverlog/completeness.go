package serverlog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/pglog"
	"github.com/lockstep/lockstep/spec"
)

// This file looks for signs that a PostgreSQL log lacks statements, or is being misread.

// completeness is what those checks remember.
type completeness struct {
	begins int
	// stepsBefore counts the steps that were logged before they ran, and stepsAfter the others.
	stepsBefore, stepsAfter int
	// skippedStatement and wrongProcess say that such a doubt has been raised.
	skippedStatement, wrongProcess bool
}

func (c *completeness) tally(s statement, a action, done bool) {
	switch {
	case s.verb == beginVerb:
		c.begins++
	case a != ignored && done:
		c.stepsAfter++
	case a != ignored:
		c.stepsBefore++
	}
}

// checkFastStatements finds a log of slow statements only. A transaction has a
// BEGIN for every two steps, and a BEGIN is hardly ever slow.
func (r *postgresReader) checkFastStatements() {
	if 4*r.begins < r.stepsAfter {
		r.doubts = append(r.doubts, eventlog.Doubt{
			Reason:   r.name() + " lacks the BEGIN of its transactions, so it shows only some statements: the server needs log_statement = all, or log_min_duration_statement = 0",
			Explains: func(v spec.Violation) bool { return v.Rule == spec.Termination },
		})
	}
}

var twoPhaseStatement = regexp.MustCompile(`(?i)(prepare\s+transaction|(commit|rollback)\s+prepared)\s*e?['$]`)

// checkSkipped finds a statement outside any record, as when a copy has lost the
// tabs that start a query's further lines, or syslog has split the query.
func (r *postgresReader) checkSkipped(line *loglines.Line) {
	if !r.skippedStatement && twoPhaseStatement.Match(line.Text) {
		r.skippedStatement = true
		r.doubts = append(r.doubts, eventlog.Doubt{
			Reason:   r.where(line.Number) + " has a statement of two-phase commit, but is part of no record: give the log as the server wrote it, with a tab before each further line of a query",
			Explains: func(v spec.Violation) bool { return !eventlog.IsContradiction(v) },
		})
	}
}

// checkProcess takes an error about a statement that its session has not logged. If
// another has just logged it, some other number in the prefix was taken for the process.
func (r *postgresReader) checkProcess(record *pglog.Record, failed statement) {
	const recentSteps = 100
	if r.wrongProcess || r.stepsBefore == 0 || failed.gid == "" || isRefusedEarly(record.Message) {
		return
	}
	logged, _ := new(transaction).run(failed)
	for i := max(0, len(r.steps)-recentSteps); i < len(r.steps); i++ {
		if r.steps[i].action == logged && r.id(int32(i)) == failed.gid {
			r.wrongProcess = true
			r.doubts = append(r.doubts, eventlog.Doubt{
				Reason: fmt.Sprintf("the error at %s is about the statement at %s, which seems to come from another process: put [%%p] first among the numbers of log_line_prefix",
					r.where(record.Line), r.where(r.steps[i].line)),
				Explains: func(spec.Violation) bool { return true },
			})
			return
		}
	}
}

// isRefusedEarly reports whether the error is one that can come before its statement is logged.
func isRefusedEarly(message string) bool {
	return strings.HasPrefix(message, "current transaction is aborted") || strings.HasPrefix(message, "syntax error")
}

// mayStartFinish reports whether a torn record could have been a COMMIT PREPARED or a ROLLBACK PREPARED.
func mayStartFinish(record *pglog.Record) bool {
	if record.Severity != "" && record.Severity != "LOG" {
		return false
	}
	query, done, isQuery := queryIn(record.Message)
	if !isQuery {
		return done || sharesStart(record.Message, "statement: ") || sharesStart(record.Message, "execute ") || sharesStart(record.Message, "duration: ")
	}
	query = strings.ToUpper(strings.Join(strings.Fields(query), " "))
	return sharesStart(query, "COMMIT PREPARED") || sharesStart(query, "ROLLBACK PREPARED") || sharesStart(query, "/*") || sharesStart(query, "--")
}

func sharesStart(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
