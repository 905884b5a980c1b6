package serverlog

import (
	"cmp"
	"strings"

	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/internal/format/pglog"
	"github.com/lockstep/lockstep/internal/format/xid"
)

// postgresReader follows each session, because log_statement logs a statement
// before it runs, and what comes of it only if that is an error.
type postgresReader struct {
	*Server
	// sessions holds those with something to remember, by process. If the log does
	// not tell processes apart, each statement is a session, under its own text.
	sessions map[string]*session
	// starting is what the start under way has found, if one is.
	starting *recovery
	completeness
}

type session struct {
	// running is the latest query string, until the log shows that it is over.
	running string
	// steps are those of the running query. The last of them ends it if endsInStep.
	steps      []int
	endsInStep bool
	// several says that the running query has more than one statement.
	several bool
	transaction
}

// transaction is a session's current one.
type transaction struct {
	begun, wrote, failed bool
	// name comes from a comment in one of its statements.
	name string
}

func readPostgres(s *Server, lines *loglines.Reader) error {
	r := postgresReader{Server: s, sessions: map[string]*session{}}
	records := pglog.NewReader(lines)
	records.Skip = r.checkSkipped
	for {
		record, err := records.Next()
		if err != nil {
			r.checkFastStatements()
			return err
		}
		if record.Cut {
			s.noteCut(record.Line)
		}
		stepsBefore := len(s.steps)
		switch record.Severity {
		case "LOG":
			r.readLog(record)
		case "WARNING":
			r.readWarning(record)
		case "ERROR":
			r.readError(record)
		case "FATAL", "PANIC":
			r.readFatal(record)
		}
		if record.Cut && len(s.steps) == stepsBefore && mayStartFinish(record) {
			s.lastTear = record.Line
		}
	}
}

func (r *postgresReader) addAt(a action, id string, record *pglog.Record) int {
	t, _ := logtime.Format{}.Parse(record.Time()) // A prefix need not have a time.
	if r.fingerprint == "" && id != "" && record.Process != "" && t.Resolution > 0 {
		r.fingerprint = record.Process + " " + record.Time() + " " + id
	}
	return r.add(a, id, record.Line, t)
}

// queryIn returns the query that a message logs, and whether it has already run,
// as with log_min_duration_statement.
func queryIn(message string) (query string, done, found bool) {
	if done = strings.HasPrefix(message, "duration: "); done {
		_, message, _ = strings.Cut(message, " ms  ")
	}
	if strings.HasPrefix(message, "statement: ") || strings.HasPrefix(message, "execute ") && !strings.HasPrefix(message, "execute fetch from ") {
		_, query, found = strings.Cut(message, ": ")
	}
	return query, done, found
}

func (r *postgresReader) readLog(record *pglog.Record) {
	query, done, isQuery := queryIn(record.Message)
	switch message := record.Message; {
	case isQuery:
		r.readQuery(record, query, done)
	case done:
		if s := r.sessions[record.Process]; s != nil {
			s.endQuery()
		}
	case strings.HasPrefix(message, "disconnection: "):
		delete(r.sessions, record.Process)
	case strings.HasPrefix(message, "database system was interrupted"), strings.HasPrefix(message, "database system shutdown was interrupted"):
		for _, s := range r.sessions {
			r.doubtRunning(s)
		}
		r.beginStart(record)
	case strings.HasPrefix(message, "database system was shut down"):
		r.beginStart(record)
	case strings.HasPrefix(message, "recovering prepared transaction ") && r.starting != nil:
		r.starting.found++
	case message == "database system is ready to accept connections" && r.starting != nil:
		r.starting.step = r.addAt(restart, "", record)
		r.restarts, r.starting = append(r.restarts, *r.starting), nil
		r.lastTear = 0 // What the server found shows which branches are still prepared.
	}
}

func (r *postgresReader) beginStart(record *pglog.Record) {
	clear(r.sessions)
	if r.starting = new(recovery); len(r.steps) > 0 {
		r.addAt(crash, "", record)
	}
}

func (r *postgresReader) doubtRunning(s *session) {
	for _, i := range s.steps {
		r.steps[i].unsure = true
	}
}

func (s *session) endQuery() { s.running, s.steps = "", s.steps[:0] }

func (r *postgresReader) readQuery(record *pglog.Record, query string, done bool) {
	key := cmp.Or(record.Process, query)
	s := r.sessions[key]
	if s == nil {
		s = new(session)
	}
	s.endQuery()
	name, count := xid.InComment(query), 0
	for statement := range statementsIn(query) {
		count++
		if name != "" && s.begun && record.Process != "" {
			s.name = name
		}
		a, id := s.run(statement)
		r.tally(statement, a, done)
		if s.endsInStep = a != ignored; s.endsInStep {
			i := r.addAt(a, id, record)
			// That the transaction had failed is only inferred, and can't be without the process.
			r.steps[i].unsure = a == refuse || a == prepare && record.Process == ""
			s.steps, r.logsStatements = append(s.steps, i), true
		}
	}
	if name != "" && s.begun {
		s.name = name
	}
	if s.running, s.several = query, count > 1; done {
		s.endQuery()
	}
	if len(s.steps) > 0 || s.transaction != (transaction{}) && record.Process != "" {
		r.sessions[key] = s
	} else {
		delete(r.sessions, key)
	}
}

// run returns what the statement does to a branch, unless an error follows.
func (t *transaction) run(s statement) (a action, id string) {
	before := *t
	switch s.verb {
	case writeVerb:
		t.wrote = t.begun
	case rollbackToVerb:
		t.failed = false
	case beginVerb:
		*t = transaction{begun: true}
	case commitPreparedVerb:
		return commit, s.gid
	case rollbackPreparedVerb:
		return rollback, s.gid
	case prepareVerb:
		// In a failed transaction, PREPARE rolls back, and logs no error.
		if *t = (transaction{}); before.failed {
			return refuse, s.gid
		}
		return prepare, s.gid
	case commitVerb, rollbackVerb:
		// How a transaction that only read ends is no outcome.
		if *t = (transaction{}); before.name == "" || !before.wrote {
			return ignored, ""
		}
		if s.verb == commitVerb && !before.failed {
			return commitAlone, before.name
		}
		return rollbackAlone, before.name
	}
	return ignored, ""
}

// sessionOf returns the session that a record is about, and whether the record is about its running query.
func (r *postgresReader) sessionOf(record *pglog.Record) (s *session, aboutRunning bool) {
	if s = r.sessions[cmp.Or(record.Process, record.Statement)]; s == nil {
		if s = new(session); record.Process != "" {
			r.sessions[record.Process] = s
		}
	}
	same := s.running == record.Statement || record.Cut && strings.HasPrefix(s.running, record.Statement)
	return s, len(s.steps) > 0 && same
}

func (r *postgresReader) readWarning(record *pglog.Record) {
	if record.Message != "there is no transaction in progress" {
		return
	}
	switch s, _ := r.sessionOf(record); {
	case len(s.steps) == 0:
		s.failed = true // The statement is yet to be logged, with its duration.
	case s.several:
		r.doubtRunning(s) // Statements sent together have a transaction of their own, which PREPARE does prepare.
	case r.steps[s.steps[0]].action == prepare || r.steps[s.steps[0]].action == refuse:
		r.steps[s.steps[0]].action, r.steps[s.steps[0]].unsure = idlePrepare, true
	}
}

func (r *postgresReader) readFatal(record *pglog.Record) {
	if s, aboutRunning := r.sessionOf(record); aboutRunning {
		r.doubtRunning(s)
	}
	delete(r.sessions, record.Process)
}

func (r *postgresReader) readError(record *pglog.Record) {
	s, aboutRunning := r.sessionOf(record)
	isMissing := strings.HasPrefix(record.Message, "prepared transaction with identifier") && strings.HasSuffix(record.Message, "does not exist")
	switch {
	case record.Statement == "" && strings.Contains(record.Message, "prepared statement"):
		// A Bind failed, which is no query.
	case aboutRunning, record.Statement == "" && strings.Contains(strings.ToLower(record.Message), "prepared"):
		r.takeBack(s, isMissing)
	case record.Statement == "":
		r.doubtRunning(s) // log_min_error_statement hides which statement failed.
	default:
		// The query was not logged before: it did not parse, or only those that succeed are.
		var last statement
		for statement := range statementsIn(record.Statement) {
			last = statement
		}
		r.checkProcess(record, last)
		if last.verb == prepareVerb {
			r.addAt(refuse, last.gid, record)
		} else if isMissing && last.gid != "" {
			r.addAt(missing, last.gid, record)
		}
	}
	s.endQuery()
	s.failed = true
}

// takeBack corrects the steps of a query that failed. The statements before the
// one that failed have run, and the log does not say which that was.
func (r *postgresReader) takeBack(s *session, isMissing bool) {
	for n, i := range s.steps {
		step, endsQuery := &r.steps[i], s.endsInStep && n == len(s.steps)-1
		switch {
		case (step.action == commit || step.action == rollback) && isMissing:
			step.action = missing
		case step.action == commit || step.action == rollback:
			step.action = ignored // They never run in a query of several statements.
		case step.action == prepare && endsQuery:
			step.action, step.unsure = refuse, false
		case step.action == commitAlone && endsQuery:
			step.action = rollbackAlone
		default:
			step.unsure = true
		}
	}
}
