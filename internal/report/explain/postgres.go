package explain

import (
	"regexp"
	"strings"
)

var (
	waitPattern    = regexp.MustCompile(`Process (\d+) waits for (\w+) on (.+?); blocked by process (\d+)\.`)
	avoidedPattern = regexp.MustCompile(`process (\d+) avoided deadlock for (\w+) on (.+?) by rearranging queue order`)
	queryPattern   = regexp.MustCompile(`Process (\d+): ?`)
	// hintPattern follows the last statement, in a plain, CSV or JSON log.
	hintPattern    = regexp.MustCompile(`(^.*HINT: +|",(?:"hint":)?")See server log for query details`)
	fieldsPattern  = regexp.MustCompile(`\b(CONTEXT|STATEMENT|QUERY|LOCATION|LOG|ERROR|FATAL|WARNING|NOTICE|DETAIL):  `)
	contextPattern = regexp.MustCompile(`while ([a-z ]+?) (\(\d+,\d+\)).*? in relation "+([^"]+)"`)
)

// maxContextLines is how far after the hint a report's context may reach.
const maxContextLines = 4

// postgresReader finds PostgreSQL's reports, from a log or from a client's error.
type postgresReader struct {
	found func(*Deadlock)
	open  *Deadlock
	// speaking is the process whose statement may go on, after margin.
	speaking     *Transaction
	margin       string
	contextLines int
	// structured marks a CSV or JSON log, where only a time shows that the next entry starts.
	structured bool
	// previous is the line before, which in most logs has the time.
	previous string
}

func (r *postgresReader) read(line string, number int) {
	if line == "" {
		return
	}
	defer func() { r.previous = line }()
	if strings.Contains(line, " avoided deadlock for ") {
		r.readAvoided(line, number)
		return
	}
	if strings.Contains(line, "; blocked by process ") && (r.speaking == nil || strings.Contains(line, "DETAIL:")) {
		for _, m := range waitPattern.FindAllStringSubmatch(line, -1) {
			r.addWait(m, line, number)
		}
		return
	}
	if r.open == nil {
		return
	}
	if at := hintPattern.FindStringIndex(line); at != nil {
		r.readStatement(line[:at[0]])
		r.speaking, r.contextLines, r.structured = nil, 1, strings.HasPrefix(line[at[0]:], `",`)
		r.open.context += line[at[1]:]
		return
	}
	if r.contextLines == 0 && r.readStatement(line) {
		return
	}
	field := fieldsPattern.FindStringSubmatch(line)
	nextEntry := field != nil && field[1] != "CONTEXT" || r.structured && timeIn(line) != ""
	if r.contextLines++; r.contextLines > maxContextLines || nextEntry {
		r.end()
		return
	}
	r.speaking = nil
	r.open.context += line
}

func (r *postgresReader) readAvoided(line string, number int) {
	if m := avoidedPattern.FindStringSubmatch(line); m != nil {
		r.end()
		r.found(&Deadlock{
			Line: number, Engine: Postgres, Time: timeIn(line), Avoided: true,
			Transactions: []*Transaction{{ID: m[1], Wants: postgresLock(m[2], m[3])}},
		})
	}
}

func (r *postgresReader) addWait(m []string, line string, number int) {
	if d := r.open; d != nil && (d.Closed || d.Transactions[len(d.Transactions)-1].WaitsFor != m[1]) {
		r.end()
	}
	if r.open == nil {
		r.open = &Deadlock{Line: number, Engine: Postgres, Time: timeIn(line)}
		if r.open.Time == "" && strings.Contains(r.previous, "deadlock detected") {
			r.open.Time = timeIn(r.previous)
		}
	}
	d := r.open
	d.Transactions = append(d.Transactions, &Transaction{ID: m[1], Wants: postgresLock(m[2], m[3]), WaitsFor: m[4]})
	d.Closed = len(d.Transactions) > 1 && m[4] == d.Transactions[0].ID
}

// readStatement reports whether a line starts or continues a process's statement.
func (r *postgresReader) readStatement(line string) bool {
	if at := queryPattern.FindStringSubmatchIndex(line); at != nil {
		for _, t := range r.open.Transactions {
			if t.ID == line[at[2]:at[3]] && t.Statement == "" {
				r.speaking, r.margin = t, line[:at[0]]
				t.extendStatement(line[at[1]:])
				return true
			}
		}
	}
	rest, found := cutMargin(line, r.margin)
	if r.speaking == nil || !found || fieldsPattern.MatchString(line) {
		return false
	}
	r.speaking.extendStatement(rest)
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
		return &Lock{Kind: Row, Key: tuple, Table: table}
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
	*r = postgresReader{found: r.found}
	first := d.Transactions[0]
	if m := contextPattern.FindStringSubmatch(d.context); m != nil && first.Wants.Kind == Row {
		first.Wants.Table = m[3]
		if !strings.Contains(m[1], "index") {
			first.Wants.Key = "tuple " + m[2]
		}
	}
	for i, waiter := range d.Transactions {
		if blocker := d.blockerOf(i); blocker != nil {
			held := *waiter.Wants
			// The report never says in what mode, nor whether it is held or only asked for first.
			held.Mode, held.Inferred = "", held.Kind != Row
			blocker.Holds = &held
		}
	}
	if d.Closed {
		// The process that finds the cycle lists itself first, and gives up.
		d.Victim = first
	} else {
		d.Notes = append(d.Notes, cutOffNote)
	}
	r.found(d)
}
