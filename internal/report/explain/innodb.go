package explain

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	victimPattern = regexp.MustCompile(`^WE ROLL BACK TRANSACTION \((\d+)\)[^']*$`)
	// An id is decimal, hexadecimal, two numbers (MySQL 5.0), or an address (MariaDB's readers).
	transactionIDPattern = regexp.MustCompile(`^(?:[0-9A-F]+(?: \d+)?|\((?:0x)?[0-9a-f]+\))$`)
	// timeLinePattern matches the end of the line that dates a report, with or without a thread.
	timeLinePattern = regexp.MustCompile(`:\d\d:\d\d( (0x)?[0-9a-f]+)?$`)
)

const (
	transactionHeading = "TRANSACTION"
	holdsHeading       = "HOLDS THE LOCK(S)"
	waitingHeading     = "WAITING FOR THIS LOCK TO BE GRANTED"
	conflictingHeading = "CONFLICTING WITH"
	// sourceMark starts the source file and line that some builds of MySQL 8 add to each log line.
	sourceMark = " (lock0lock.cc:"
	// maxStrayLines is how much other text may interrupt a report.
	maxStrayLines = 200
	// maxLinesToTime is how far below its title a report may have its time.
	maxLinesToTime = 4
)

// innodbReader finds InnoDB's reports in a stream of lines.
type innodbReader struct {
	found func(*Deadlock)
	bare  bareReports
	// open is a report with headings. Without one, txn belongs to a bare report.
	open    *innodbReport
	txn     *Transaction
	txnAt   position
	heading string
	locks   lockReader
	// margin is the text before "MySQL thread id", which the statement's lines have too.
	margin      string
	inStatement bool
	strayLines  int
	// linesToTime counts down the lines on which the time of a report may still come.
	linesToTime int
	time        string
	// previous is the last line that was not empty.
	previous string
	status   statusState
	// sawStatus is set by the first line of any SHOW ENGINE INNODB STATUS.
	sawStatus bool
}

// statusState is what is known about the SHOW ENGINE INNODB STATUS that is being read.
type statusState struct {
	// taken is the time in its first line. inDeadlock is set from the title of its deadlock on.
	taken      string
	inDeadlock bool
	// lastDeadlock and lastTaken are those of the status before.
	lastDeadlock, lastTaken string
}

// readField reads a line that shows a field of a locked record, as about half of a report's
// lines do. Only the fields of a request are kept, since its blocker has the same record.
func (r *innodbReader) readField(line string) (isField bool) {
	lock := r.locks.lock
	if lock == nil || !strings.Contains(line, "; hex") && !strings.Contains(line, ": SQL ") {
		return false
	}
	if r.strayLines = 0; lock == r.txn.Wants && len(lock.records) == 1 {
		lock.readFields(line)
	}
	return true
}

func (r *innodbReader) read(line string, at position) {
	if strings.HasSuffix(line, ")") {
		line, _, _ = strings.Cut(line, sourceMark)
		line = strings.TrimRight(line, " ")
	}
	isBoundary := r.readBoundary(line, at)
	if line != "" {
		r.previous = line
	}
	if isBoundary {
		r.inStatement, r.strayLines = false, 0
		return
	}
	if r.linesToTime > 0 && r.time == "" {
		r.linesToTime--
		r.time = timeIn(line)
	}
	if r.txn == nil {
		return
	}
	switch lock, isPartOfLock := r.locks.read(line); {
	case isPartOfLock:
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

// readBoundary handles the lines that start or end a part of a report.
func (r *innodbReader) readBoundary(line string, at position) bool {
	switch {
	case strings.HasSuffix(line, "INNODB MONITOR OUTPUT"):
		r.end()
		r.status.taken, r.sawStatus = timeIn(line), true
		return true
	case strings.HasSuffix(line, "LATEST DETECTED DEADLOCK"), strings.Contains(line, "deadlock detected, dumping"):
		r.end()
		r.time, r.linesToTime, r.status.inDeadlock = timeIn(line), maxLinesToTime, strings.HasSuffix(line, "DEADLOCK")
		return true
	case strings.HasSuffix(line, ":") && r.readHeading(line, at):
		return true
	case strings.Contains(line, "TOO DEEP OR LONG SEARCH IN THE LOCK TABLE"):
		r.begin(line, at)
		r.open.gaveUp = true
		return true
	case !strings.Contains(line, "TRANSACTION"):
		return false
	case strings.HasSuffix(line, "TRANSACTIONS") && !r.inStatement:
		r.end()
		return true
	}
	if start := strings.Index(line, "WE ROLL BACK"); start >= 0 && r.open != nil {
		if m := victimPattern.FindStringSubmatch(line[start:]); m != nil {
			r.open.ended, r.open.victim = true, atoi(m[1])
			r.end()
			return true
		}
	}
	return r.readTransactionStart(line, at)
}

// readTransactionStart reads "TRANSACTION 1345, ACTIVE 0 sec inserting".
func (r *innodbReader) readTransactionStart(line string, at position) bool {
	before, rest, _ := strings.Cut(line, "TRANSACTION ")
	id, _, isActive := strings.Cut(rest, ", ACTIVE")
	switch {
	case !isActive || !transactionIDPattern.MatchString(id):
		return false
	case strings.HasSuffix(before, "-"): // "---TRANSACTION" is from the list of all that are open.
		r.end()
		return true
	case r.open == nil || r.txn == nil || r.txn.ID != "":
		r.endReport()
		r.txn, r.txnAt = &Transaction{}, at
	}
	r.txn.ID, r.txn.scanning = strings.Trim(id, "()"), strings.Contains(rest, "fetching rows")
	return true
}

// cutHeading reads a line such as "*** (2) HOLDS THE LOCK(S):". Either the stars or the
// number may be missing: Markdown eats the stars, and MariaDB numbers only some headings.
func cutHeading(line string) (heading string, number int, found bool) {
	for _, heading := range []string{transactionHeading, holdsHeading, waitingHeading, conflictingHeading} {
		before, hasHeading := strings.CutSuffix(line[:len(line)-len(":")], heading)
		if !hasHeading || !strings.HasSuffix(before, " ") {
			continue
		}
		before = strings.TrimRight(before, " ")
		if inside, isClosed := strings.CutSuffix(before, ")"); isClosed {
			number = atoi(inside[strings.LastIndexByte(inside, '(')+1:])
		}
		return heading, number, number > 0 || strings.HasSuffix(before, "***")
	}
	return "", 0, false
}

func (r *innodbReader) readHeading(line string, at position) bool {
	heading, number, found := cutHeading(line)
	if !found {
		return false
	}
	if heading == transactionHeading {
		if r.open == nil || number > 0 && number != r.open.skipped+len(r.open.Transactions)+1 {
			r.begin(line, at)
			r.open.skipped = max(number-1, 0)
		}
		r.txn, r.locks = &Transaction{}, lockReader{}
		r.open.Transactions = append(r.open.Transactions, r.txn)
	}
	r.heading = heading
	return true
}

// readDetail reads a transaction's size, or its connection, after which comes its statement.
func (r *innodbReader) readDetail(line string) bool {
	if before, rest, isSize := strings.Cut(line, " lock struct(s), heap size "); isSize {
		r.txn.structs = lastNumber(before)
		if rows, _, found := strings.Cut(rest, " row lock(s)"); found {
			r.txn.rows = lastNumber(rows)
		}
		_, undos, _ := strings.Cut(rest, "undo log entries ")
		r.txn.undos = atoi(leadingDigits(undos))
		return true
	}
	for _, opening := range []string{"MySQL thread id ", "MariaDB thread id "} {
		if margin, rest, found := strings.Cut(line, opening); found && r.txn.Connection == "" && leadingDigits(rest) != "" {
			r.txn.Connection, r.margin, r.inStatement = leadingDigits(rest), margin, true
			return true
		}
	}
	return false
}

func (r *innodbReader) addLock(lock *Lock) {
	switch {
	case lock == nil:
	case r.heading == conflictingHeading:
		r.txn.conflicting = append(r.txn.conflicting, lock)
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

func (r *innodbReader) begin(line string, at position) {
	reported := r.time
	if reported == "" {
		reported = timeIn(line)
	}
	if reported == "" && timeLinePattern.MatchString(r.previous) { // The title was left out of the paste.
		reported = timeIn(r.previous)
	}
	isStatus := r.status.inDeadlock
	r.end()
	r.open = newInnodbReport(at)
	r.open.Time, r.open.isStatus = cmp.Or(reported, at.time), isStatus
}

// endReport ends a report with headings, or one transaction of a bare one.
func (r *innodbReader) endReport() {
	switch {
	case r.open != nil && r.open.isStatus:
		r.open.finish(r.foundInStatus)
	case r.open != nil:
		r.open.finish(r.found)
	case r.txn != nil && r.txn.Wants != nil:
		r.bare.add(r.txn, r.txnAt, r.found)
	}
	r.open, r.txn, r.heading, r.locks = nil, nil, "", lockReader{}
}

// foundInStatus says how old the deadlock is. A status goes on showing the latest one
// until there is another, so one that a later status repeats is not counted again.
func (r *innodbReader) foundInStatus(d *Deadlock) {
	s := &r.status
	identity, taken := d.Time+" "+d.Transactions[0].ID, s.taken
	isRepeat := identity == s.lastDeadlock && taken != s.lastTaken
	if s.lastDeadlock, s.lastTaken, s.taken = identity, taken, ""; isRepeat {
		return
	}
	note := "A status shows only the latest deadlock, however old it is. "
	if then, now := parseTime(d.Time), parseTime(taken); !then.IsZero() && !now.Before(then) {
		note = "This deadlock was " + ageWords(now.Sub(then)) + " old when the status was taken, which shows only the latest. "
	}
	d.Notes = append(d.Notes, note+otherLocksNote)
	r.found(d)
}

func ageWords(age time.Duration) string {
	const day = 24 * time.Hour
	if age >= 2*day {
		return strconv.Itoa(int(age/day)) + " days"
	}
	return age.String()
}

func (r *innodbReader) end() {
	r.endReport()
	r.bare.flush(r.found)
	r.time, r.linesToTime, r.inStatement, r.status.inDeadlock = "", 0, false, false
}

// atoi gives 0 for a number that the report leaves out.
func atoi(digits string) int {
	if digits == "" {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}

func lastNumber(text string) int { return atoi(text[strings.LastIndexAny(text, " \t")+1:]) }
