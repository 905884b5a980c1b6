package explain

import (
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/format/loglines"
)

// Reader finds the deadlock reports in a text, wherever in it they stand.
type Reader struct {
	file     io.Reader
	innodb   innodbReader
	postgres postgresReader
	// advice is for a text that mentions a deadlock but holds no report.
	advice   string
	foundAny bool
	// carriageReturns counts those that stood alone, each of which ends a line too.
	carriageReturns int
}

// NewReader reads a file that may be gzipped or UTF-16.
func NewReader(file io.Reader) *Reader { return &Reader{file: file} }

// Deadlocks streams the reports, and keeps no more than two in memory. An error is the
// last thing that it yields.
func (r *Reader) Deadlocks() iter.Seq2[*Deadlock, error] {
	return func(yield func(*Deadlock, error) bool) {
		text, err := textfile.Decode(r.file)
		if err != nil {
			yield(nil, err)
			return
		}
		wanted := true
		found := func(d *Deadlock) {
			d.analyze()
			r.foundAny = r.foundAny || !d.Avoided
			wanted = wanted && yield(d, nil)
		}
		r.innodb.found, r.postgres.found = found, found
		lines := loglines.NewReader(text)
		for wanted && err == nil {
			var line *loglines.Line
			if line, err = lines.Next(); err == nil {
				r.readLine(line)
			}
		}
		r.innodb.end()
		r.postgres.end()
		if wanted && !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

// position is where a line stands in its file, and when a container runtime received it.
type position struct {
	line int
	time string
}

func (r *Reader) readLine(line *loglines.Line) {
	at := position{line.Number + r.carriageReturns - 1, string(line.Time)}
	for part := range strings.SplitSeq(string(line.Text), "\r") {
		at.line++
		r.carriageReturns = at.line - line.Number
		for text := range strings.SplitSeq(unwrap(part), "\n") {
			text = strings.TrimRight(strings.ReplaceAll(text, "\u00a0", " "), " \t\r")
			if r.innodb.readField(text) {
				continue
			}
			r.innodb.read(text, at)
			r.postgres.read(text, at)
			if !r.foundAny {
				r.noteMention(text)
			}
		}
	}
}

var unescaper = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`, `\\`, `\`)

// unwrap restores the text that a JSON log or "mysql -e" has put on one line.
func unwrap(line string) string {
	// These fields hold the text in the records of log collectors, journald, Google Cloud
	// and MySQL's JSON log. PostgreSQL's own JSON log has its report in "detail".
	if strings.HasPrefix(line, `{`) && !strings.Contains(line, `"detail":`) {
		for _, field := range []string{"log", "message", "MESSAGE", "textPayload", "msg"} {
			if text := gjson.Get(line, field); text.Type == gjson.String {
				return strings.TrimSuffix(text.Str, "\n")
			}
		}
	}
	if strings.Contains(line, `\`) && (strings.Contains(line, `\nTRANSACTION `) || strings.Contains(line, `.\nProcess `)) {
		return unescaper.Replace(line)
	}
	return line
}

const (
	howToGetInnoDBReport = "Run SHOW ENGINE INNODB STATUS on the server for its latest deadlock, or set innodb_print_all_deadlocks = ON " +
		"to get each one in its error log, and explain that."
	otherLocksNote = "Deadlocks over metadata locks (ALTER TABLE, LOCK TABLES) and GET_LOCK never appear in InnoDB's reports."
)

// mentions are phrases that come with a deadlock or a lock wait, and the next step for each.
var mentions = []struct{ phrase, advice string }{
	{"Deadlock found when trying to get lock", "This is the client's error 1213, which holds no report. " + howToGetInnoDBReport + " " + otherLocksNote},
	{"Deadlock found when trying to get user-level lock", "This is the client's error 3058, a deadlock between GET_LOCK calls, " +
		"of which the server keeps no report. Release the session's other named locks before a retry, and take them in one order."},
	{"Lock wait timeout exceeded", "This is the client's error 1205: a wait timed out, as it does behind a long transaction or in a deadlock " +
		"across servers. Run lockstep db inspect on the servers while it waits."},
	{"deadlock detected", "PostgreSQL's error is here without its DETAIL. Explain the server's log, with log_error_verbosity at default or verbose."},
}

func (r *Reader) noteMention(line string) {
	if !strings.Contains(line, "ock ") { // Every phrase has this.
		return
	}
	for _, m := range mentions {
		if strings.Contains(line, m.phrase) && !strings.Contains(line, "dumping") {
			r.advice = m.advice
		}
	}
}

// Advice says what to do next, after Deadlocks has found none.
func (r *Reader) Advice() string {
	switch {
	case r.innodb.sawStatus:
		return "This status shows no deadlock, so InnoDB has had none since the server started, or the text is cut off. " + otherLocksNote
	case r.advice != "":
		return r.advice
	default:
		return "It takes InnoDB's or PostgreSQL's own lines, in English and with their line breaks."
	}
}

var timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d{6})([T ]) ?(\d?\d)(:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d| UTC| GMT)?)`)

// timeIn finds a date and time. It spells out the YYMMDD and the one-digit hours of older servers.
func timeIn(line string) string {
	for colon := range len(line) {
		if line[colon] != ':' || colon+len(":00:00") > len(line) || line[colon+len(":00")] != ':' {
			continue
		}
		// The date starts 13 to 12 bytes before the first colon, or 9 to 8 in the older form.
		for _, before := range []int{13, 12, 9, 8} {
			start := colon - before
			if start < 0 || !isDigit(line[start]) || before < 12 && start > 0 && isDigit(line[start-1]) {
				continue
			}
			if m := timePattern.FindStringSubmatch(line[start:]); m != nil {
				return spellTime(m[1], m[2], m[3], m[4])
			}
		}
	}
	return ""
}

func spellTime(date, separator, hour, rest string) string {
	if len(date) == len("YYMMDD") {
		date = "20" + date[:2] + "-" + date[2:4] + "-" + date[4:]
	}
	if len(hour) == 1 {
		hour = "0" + hour
	}
	return date + separator + hour + rest
}

// cutMargin strips what a quotation or a syslog puts before each line. Digits
// may differ from those in margin, as times do.
func cutMargin(line, margin string) (rest string, found bool) {
	if len(line) < len(margin) {
		return "", line == strings.TrimRight(margin, " \t")
	}
	for i := range len(margin) {
		if line[i] != margin[i] && (!isDigit(line[i]) || !isDigit(margin[i])) {
			return "", false
		}
	}
	return line[len(margin):], true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// leadingDigits returns the digits at the start of text.
func leadingDigits(text string) string {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end]
}

const maxStatement = 16 << 10

// extendStatement keeps the line breaks, which end comments.
func (t *Transaction) extendStatement(line string) {
	switch line = strings.TrimSpace(line[:min(len(line), maxStatement)]); {
	case line == "" || len(t.Statement) >= maxStatement:
	case t.Statement == "":
		t.Statement = line
	default:
		t.Statement += "\n" + line
	}
}
