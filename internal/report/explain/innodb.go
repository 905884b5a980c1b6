package explain

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// The stars are optional, since Markdown eats them.
	headingPattern = regexp.MustCompile(`(?:\*\*\* +|(?:\*\*\* +)?\((\d+)\) +)(TRANSACTION|HOLDS THE LOCK\(S\)|WAITING FOR THIS LOCK TO BE GRANTED|CONFLICTING WITH):$`)
	victimPattern  = regexp.MustCompile(`WE ROLL BACK TRANSACTION \((\d+)\)[^']*$`)
	// An id is decimal, hexadecimal, two numbers (MySQL 5.0), or an address (MariaDB's readers).
	startPattern  = regexp.MustCompile(`(-?)TRANSACTION ([0-9A-F]+(?: \d+)?|\((?:0x)?[0-9a-f]+\)), ACTIVE`)
	sizePattern   = regexp.MustCompile(`(\d+) lock struct\(s\), heap size \d+(?:, (\d+) row lock\(s\))?(?:.*undo log entries (\d+))?`)
	threadPattern = regexp.MustCompile(`(MySQL|MariaDB) thread id (\d+),`)
)

const (
	holdsHeading       = "HOLDS THE LOCK(S)"
	conflictingHeading = "CONFLICTING WITH"
	// sourceMark starts the place in its own source that some builds of MySQL 8 add to a log's line.
	sourceMark = " (lock0lock.cc:"
	// maxStrayLines is how much other text may interrupt a report.
	maxStrayLines = 200
)

// innodbReader finds InnoDB's reports in a stream of lines.
type innodbReader struct {
	found func(*Deadlock)
	bare  bareReports
	// open is a report with headings. Without one, txn belongs to a bare report.
	open    *innodbReport
	txn     *Transaction
	txnLine int
	heading string
	locks   lockReader
	// margin is what stood before the thread's line, which the statement follows.
	margin      string
	inStatement bool
	// announced counts the lines on which the time of a report may still come.
	announced  int
	time       string
	strayLines int
}

func (r *innodbReader) read(line string, number int) {
	line, _, _ = strings.Cut(line, sourceMark)
	if r.readLandmark(strings.TrimRight(line, " "), number) {
		r.inStatement, r.strayLines = false, 0
		return
	}
	if r.announced > 0 && r.time == "" {
		r.announced--
		r.time = timeIn(line)
	}
	if r.txn == nil {
		return
	}
	switch lock, ours := r.locks.read(line); {
	case ours:
		r.inStatement, r.strayLines = false, 0
		r.addLock(lock)
	case r.inStatement:
		if rest, found := cutMargin(line, r.margin); found {
			line = rest
		}
		r.txn.extendStatement(line)
	case r.readDetail(line):
	default:
		if r.strayLines++; r.strayLines > maxStrayLines {
			r.end()
		}
	}
}

// readLandmark handles the lines that start or end a part of a report.
func (r *innodbReader) readLandmark(line string, number int) bool {
	switch {
	case strings.HasSuffix(line, "LATEST DETECTED DEADLOCK"), strings.Contains(line, "deadlock detected, dumping"):
		r.end()
		r.time, r.announced = timeIn(line), 4
		return true
	case strings.Contains(line, "TOO DEEP OR LONG SEARCH IN THE LOCK TABLE"):
		r.begin(line, number)
		r.open.gaveUp = true
		return true
	case strings.HasSuffix(line, ":") && r.readHeading(line, number):
		return true
	case !strings.Contains(line, "TRANSACTION"):
		return false
	case strings.HasSuffix(line, "TRANSACTIONS") && !r.inStatement:
		r.end()
		return true
	}
	if m := victimPattern.FindStringSubmatch(line); m != nil && r.open != nil {
		r.open.ended, r.open.victim = true, atoi(m[1])
		r.end()
		return true
	}
	m := startPattern.FindStringSubmatch(line)
	switch {
	case m == nil:
		return false
	case m[1] != "": // "---TRANSACTION" is the list of all that are open.
		r.end()
		return true
	case r.open == nil || r.txn == nil || r.txn.ID != "":
		r.endReport()
		r.txn, r.txnLine = &Transaction{}, number
	}
	r.txn.ID, r.txn.scanning = strings.Trim(m[2], "()"), strings.Contains(line, "fetching rows")
	return true
}

func (r *innodbReader) readHeading(line string, number int) bool {
	m := headingPattern.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	if m[2] == "TRANSACTION" {
		if r.open == nil || m[1] != "" && atoi(m[1]) != r.open.skipped+len(r.open.Transactions)+1 {
			r.begin(line, number)
			r.open.skipped = max(atoi(m[1])-1, 0)
		}
		r.txn, r.locks = &Transaction{}, lockReader{}
		r.open.Transactions = append(r.open.Transactions, r.txn)
	}
	r.heading = m[2]
	return true
}

func (r *innodbReader) readDetail(line string) bool {
	if m := sizePattern.FindStringSubmatch(line); m != nil {
		r.txn.structs, r.txn.rows, r.txn.undos = atoi(m[1]), atoi(m[2]), atoi(m[3])
		return true
	}
	at := threadPattern.FindStringSubmatchIndex(line)
	if at == nil || r.txn.Connection != "" {
		return false
	}
	r.txn.Connection, r.margin, r.inStatement = line[at[4]:at[5]], line[:at[0]], true
	return true
}

func (r *innodbReader) addLock(lock *Lock) {
	switch {
	case lock == nil:
	case r.heading == conflictingHeading:
		r.txn.rivals = append(r.txn.rivals, lock)
	case r.heading == holdsHeading, r.heading == "" && !lock.Queued:
		r.txn.own = append(r.txn.own, lock)
	default:
		// Without headings, the first of two requests is the one that blocks another.
		if r.txn.Wants != nil {
			r.txn.own = append(r.txn.own, r.txn.Wants)
		}
		r.txn.Wants = lock
	}
}

func (r *innodbReader) begin(line string, number int) {
	time := cmp.Or(r.time, timeIn(line))
	r.end()
	r.open = newInnodbReport(number)
	r.open.Time = time
}

// endReport ends a report with headings, or one transaction of a bare one.
func (r *innodbReader) endReport() {
	switch {
	case r.open != nil:
		r.open.finish(r.found)
	case r.txn != nil && r.txn.Wants != nil:
		r.bare.add(r.txn, r.txnLine, r.found)
	}
	r.open, r.txn, r.heading, r.locks = nil, nil, "", lockReader{}
}

func (r *innodbReader) end() {
	r.endReport()
	r.bare.flush(r.found)
	r.time, r.announced, r.inStatement = "", 0, false
}

// atoi gives 0 for a number that the report leaves out.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
