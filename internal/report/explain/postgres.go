package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	avoidedPattern = regexp.MustCompile(`process (\d+) avoided deadlock for (\w+) on (.+?) by rearranging queue order`)
	// contextPattern matches what follows "while " in a context.
	contextPattern = regexp.MustCompile(`^([a-z ]+) (\(\d+,\d+\))[a-z ]* in relation "([^"]+)"`)
	// fieldLabels start the parts of an entry in a plain log.
	fieldLabels = []string{"CONTEXT", "STATEMENT", "QUERY", "LOCATION", "LOG", "ERROR", "FATAL", "WARNING", "NOTICE", "DETAIL"}
	// hiddenStatements are what the server writes in place of a statement that it does not have.
	hiddenStatements = []string{"<command string not enabled>", "<insufficient privilege>", "<backend information not available>"}
)

const (
	blockedBy = "; blocked by process "
	// hint follows the last statement.
	hint = "See server log for query details"
)

// maxContextLines is how far after the hint a report's context may reach.
const maxContextLines = 4

// postgresReader finds PostgreSQL's reports, in a log or in a client's error. It reads
// lines, and not the log's records, so that it also takes fragments that were pasted.
type postgresReader struct {
	found func(*Deadlock)
	open  *Deadlock
	// continuing is the process whose statement may go on in the next line, after margin.
	continuing   *Transaction
	margin       string
	contextLines int
	// structured marks a CSV or JSON log, where only a time shows that the next entry starts.
	structured bool
	// isCSV means that each quote in the report is doubled.
	isCSV bool
	// previous is the line before, which in most logs has the time.
	previous string
}

func (r *postgresReader) read(line string, at position) {
	switch {
	case line == "":
		return
	case strings.Contains(line, " avoided deadlock for "):
		r.readAvoided(line, at)
	case strings.Contains(line, blockedBy) && (r.continuing == nil || strings.Contains(line, "DETAIL:")):
		r.readWaits(line, at)
	case r.open != nil:
		r.readRest(line)
	}
	r.previous = line
}

// readRest reads what follows the waits: the statements, the hint and the context.
func (r *postgresReader) readRest(line string) {
	if before, after, isHint := strings.Cut(line, hint); isHint {
		// In CSV and JSON, the last statement ends on the same line.
		statement, isJSON := strings.CutSuffix(before, `","hint":"`)
		// A spreadsheet may have saved the CSV with another separator, and the hint without quotes.
		field := strings.TrimSuffix(before, `"`)
		previousField := strings.TrimRight(field, ",;\t ")
		isCSV := !isJSON && previousField != field && strings.HasSuffix(previousField, `"`)
		if isCSV {
			statement = strings.TrimSuffix(previousField, `"`)
		}
		if r.structured = isCSV || isJSON; r.structured {
			r.readStatement(statement)
		}
		if r.structured || strings.Contains(before, "HINT:") {
			r.continuing, r.contextLines, r.isCSV = nil, 1, isCSV
			r.open.context += after
			return
		}
	}
	if r.contextLines == 0 && r.readStatement(line) {
		return
	}
	label := labelIn(line)
	isNextEntry := label != "" && label != "CONTEXT" || r.structured && timeIn(line) != ""
	if r.contextLines++; r.contextLines > maxContextLines || isNextEntry {
		r.end()
		return
	}
	r.continuing = nil
	r.open.context += line
}

// labelIn finds a label such as "CONTEXT:  ".
func labelIn(line string) string {
	for {
		before, after, found := strings.Cut(line, ":  ")
		if !found {
			return ""
		}
		for _, label := range fieldLabels {
			if strings.HasSuffix(before, label) {
				return label
			}
		}
		line = after
	}
}

func (r *postgresReader) readAvoided(line string, at position) {
	if m := avoidedPattern.FindStringSubmatch(line); m != nil {
		r.end()
		r.found(&Deadlock{
			Line: at.line, Engine: Postgres, Time: cmp.Or(timeIn(line), at.time), Avoided: true,
			Transactions: []*Transaction{{ID: m[1], Wants: postgresLock(m[2], m[3])}},
		})
	}
}

// readWaits reads each "Process 7 waits for ShareLock on transaction 91; blocked by process 8."
func (r *postgresReader) readWaits(line string, at position) {
	for rest := line; ; {
		wait, after, found := strings.Cut(rest, blockedBy)
		if rest = after; !found {
			return
		}
		start, blocker := strings.LastIndex(wait, "Process "), leadingDigits(after)
		if start < 0 || !strings.HasPrefix(after[len(blocker):], ".") {
			continue
		}
		process, request, _ := strings.Cut(wait[start+len("Process "):], " waits for ")
		if mode, object, isRequest := strings.Cut(request, " on "); isRequest && process == leadingDigits(process) {
			r.addWait(&Transaction{ID: process, Wants: postgresLock(mode, object), WaitsFor: blocker}, line, at)
			r.isCSV = r.isCSV || strings.HasSuffix(wait[:start], `,"`)
		}
	}
}

func (r *postgresReader) addWait(t *Transaction, line string, at position) {
	if d := r.open; d != nil && (d.Closed || d.Transactions[len(d.Transactions)-1].WaitsFor != t.ID) {
		r.end()
	}
	if r.open == nil {
		reported := timeIn(line)
		if reported == "" && strings.Contains(r.previous, "deadlock detected") {
			reported = timeIn(r.previous)
		}
		r.open = &Deadlock{Line: at.line, Engine: Postgres, Time: cmp.Or(reported, at.time)}
	}
	d := r.open
	d.Transactions = append(d.Transactions, t)
	d.Closed = len(d.Transactions) > 1 && t.WaitsFor == d.Transactions[0].ID
}

// readStatement reports whether a line starts or continues a process's statement.
func (r *postgresReader) readStatement(line string) bool {
	margin, rest, _ := strings.Cut(line, "Process ")
	process := leadingDigits(rest)
	if statement, isStart := strings.CutPrefix(rest[len(process):], ":"); isStart {
		for _, t := range r.open.Transactions {
			if t.ID == process && t.Statement == "" {
				r.continuing, r.margin = t, margin
				t.extendStatement(statement)
				return true
			}
		}
	}
	rest, found := cutMargin(line, r.margin)
	if r.continuing == nil || !found || labelIn(line) != "" {
		return false
	}
	r.continuing.extendStatement(rest)
	return true
}

// postgresLock reads "ShareLock" on "transaction 867", which is how one waits for
// a row that the transaction has locked.
func postgresLock(mode, object string) *Lock {
	switch kind, _, _ := strings.Cut(object, " "); kind {
	case "transaction", "speculative":
		return &Lock{Kind: Row}
	case "tuple":
		tuple, table, _ := strings.Cut(object, " of ")
		return &Lock{Kind: Row, Key: tuple, Table: table, isTupleLock: true}
	case "relation":
		return &Lock{Kind: Table, Mode: mode, Table: object}
	default:
		return &Lock{Kind: Object, Mode: mode, Key: object}
	}
}

func (r *postgresReader) end() {
	d := r.open
	if d == nil {
		return
	}
	for _, t := range d.Transactions {
		if slices.Contains(hiddenStatements, t.Statement) {
			t.Statement, d.statementsHidden = "", true
		}
		if r.isCSV {
			t.Statement = strings.ReplaceAll(t.Statement, `""`, `"`)
		}
	}
	if r.isCSV {
		d.context = strings.ReplaceAll(d.context, `""`, `"`)
	}
	*r = postgresReader{found: r.found, previous: r.previous}
	if d.Closed {
		// The process that finds the cycle lists itself first, and gives up.
		d.Victim = d.Transactions[0]
	} else {
		d.Notes = append(d.Notes, cutOffNote)
	}
	r.found(d)
}

// applyContext adds the row or key that the victim wanted, which only the context names.
// Then it derives what each process holds from what the one before it wants.
func (d *Deadlock) applyContext() {
	first := d.Transactions[0]
	_, context, _ := strings.Cut(d.context, "while ")
	if m := contextPattern.FindStringSubmatch(context); m != nil && first.Wants.Kind == Row {
		switch action, tuple, relation := m[1], m[2], m[3]; {
		// The check of ON CONFLICT names the table, where a plain insert names the index.
		case action == "checking exclusion constraint on tuple" || action == "checking uniqueness of tuple",
			action == "inserting index tuple" && (first.upserts() || strings.Contains(strings.ToLower(context), "on conflict")):
			first.Wants.Kind, first.Wants.Table = UniqueKey, relation
		case action == "inserting index tuple":
			first.Wants.Kind, first.Wants.Index = UniqueKey, relation
		default:
			first.Wants.Table, first.Wants.Key = relation, "tuple "+tuple
		}
	}
	for i, waiter := range d.Transactions {
		// A plain insert waits for no row but a foreign key's parent, which the victim's context would show.
		if first.Wants.Kind == UniqueKey && waiter.Wants.Kind == Row && waiter.inserts() && !waiter.upserts() {
			waiter.Wants.Kind, waiter.Wants.Inferred = UniqueKey, true
		}
		if blocker := d.blockerOf(i); blocker != nil {
			held := *waiter.Wants
			// The report gives no mode, and does not say whether the lock is held or only asked for first.
			held.Mode, held.Inferred = "", held.Inferred || held.Kind == Table || held.Kind == Object
			blocker.Holds = &held
		}
	}
}

func (l *Lock) isAdvisory() bool { return l != nil && strings.HasPrefix(l.Key, "advisory lock") }

// isTransactionEnd recognises the wait of CREATE INDEX CONCURRENTLY for older transactions.
func (l *Lock) isTransactionEnd() bool {
	return l.Kind == Object && strings.HasPrefix(l.Key, "virtual transaction")
}
