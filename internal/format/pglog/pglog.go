// Package pglog reads the records of a PostgreSQL server's log: plain (stderr)
// with any prefix, csvlog, jsonlog, or the JSON that CloudNativePG makes of csvlog.
package pglog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/lockstep/lockstep/internal/format/loglines"
)

// maxRecord is the length in bytes after which a record's further lines are dropped.
const maxRecord = 64 << 20

// Record is one message of the server, with the fields that came with it.
type Record struct {
	// Line is the number of its first line, and Lines how many it has.
	Line, Lines int
	// Process tells the server's processes apart. It is empty if a plain log's prefix does not.
	Process string
	// Severity is LOG, ERROR and so on. Code is the SQLSTATE, if the log has it.
	Severity, Code string

	Message, Detail, Hint, Context string
	// Statement is the one that was running, which the server adds to errors.
	Statement string
	// Cut says that the record may be incomplete. It may then have nothing but its Line.
	Cut bool

	time, prefix string
}

// Time returns the record's time as the log spells it, or nothing.
func (r *Record) Time() string {
	if own := timeInPrefix.FindString(r.prefix); own != "" {
		return own
	}
	return r.time
}

// Reader reads records, and skips the lines that belong to none.
type Reader struct {
	// Skip, if set, is given each whole line that belongs to no record.
	Skip func(*loglines.Line)

	lines *loglines.Reader
	// ahead is a line that was read to find the end of the record before it.
	ahead     *loglines.Line
	record    Record
	text      bytes.Buffer
	csv       *csv.Reader
	processes processFinder
}

// NewReader reads the records in the lines.
func NewReader(lines *loglines.Reader) *Reader {
	r := &Reader{lines: lines}
	r.csv = csv.NewReader(&r.text)
	r.csv.FieldsPerRecord, r.csv.LazyQuotes, r.csv.ReuseRecord = -1, true, true
	return r
}

// IsDistinctive reports whether a line shows its log to be PostgreSQL's. Other
// programs write labels such as "INFO:  " too, or quote the server.
func IsDistinctive(line []byte) bool {
	_, line = cutCollectorTime(line)
	prefix, label, text := cutLabel(line)
	quoted := bytes.HasPrefix(prefix, []byte("{")) || bytes.Contains(prefix, []byte(" jepsen."))
	isOwn := (string(label) == "LOG" || string(label) == "STATEMENT") && !bytes.HasPrefix(text, []byte(" "))
	return isOwn && !quoted || isJSON(line) || isCSV(line)
}

// Next returns the next record, which is valid until the next call, or io.EOF after the last.
func (r *Reader) Next() (*Record, error) {
	for {
		line, err := r.nextLine()
		if err != nil {
			return nil, err
		}
		r.record = Record{Line: line.Number, Lines: 1, Cut: line.Cut, time: string(line.Time)}
		switch prefix, label, text := cutLabel(line.Text); {
		case isJSON(line.Text):
			r.readJSON(line.Text)
		case isCSV(line.Text):
			err = r.readCSV(line.Text)
		case severities[string(label)]:
			err = r.readPlain(string(prefix), string(label), text)
		case !line.Cut:
			if r.Skip != nil {
				r.Skip(line)
			}
			continue
		}
		if errors.Is(err, io.EOF) {
			err = nil // The next call meets it again.
		}
		return &r.record, err
	}
}

func (r *Reader) nextLine() (*loglines.Line, error) {
	if line := r.ahead; line != nil {
		r.ahead = nil
		return line, nil
	}
	line, err := r.lines.Next()
	if err != nil {
		return nil, err
	}
	if time, text := cutCollectorTime(line.Text); time != nil {
		line.Time, line.Text = time, text
	}
	// A log copied from a web page has a no-break space among the two after each label.
	if bytes.Contains(line.Text, []byte("\u00a0")) {
		line.Text = bytes.ReplaceAll(line.Text, []byte("\u00a0"), []byte(" "))
	}
	return line, nil
}

var collectorTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+) `)

// cutCollectorTime removes the time that `docker logs -t` and `kubectl logs --timestamps`
// put before every line, which the server itself never spells so.
func cutCollectorTime(line []byte) (time, text []byte) {
	if date := len("2026-01-02"); len(line) > date && line[date] == 'T' {
		if found := collectorTime.Find(line); found != nil {
			return found[:len(found)-1], line[len(found):]
		}
	}
	return nil, line
}

// extend adds a line to the text being collected.
func (r *Reader) extend(text []byte) {
	if r.text.Len() < maxRecord {
		r.text.WriteByte('\n')
		r.text.Write(text)
	}
}

func isJSON(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"error_severity"`))
}

func (r *Reader) readJSON(line []byte) {
	r.record.Cut = !loglines.IsJSON(line)
	if nested := r.readMembers(gjson.ParseBytes(line)); nested.IsObject() {
		r.readMembers(nested)
	}
}

// readMembers takes jsonlog's names and csvlog's. It returns the member in which CloudNativePG puts the latter.
func (r *Reader) readMembers(object gjson.Result) (nested gjson.Result) {
	record := &r.record
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "record":
			nested = value
		case "timestamp", "log_time":
			record.time = value.Str
		case "pid", "process_id":
			record.Process = value.String()
		case "error_severity":
			record.Severity = value.Str
		case "state_code", "sql_state_code":
			record.Code = value.Str
		case "message":
			record.Message = value.Str
		case "detail":
			record.Detail = value.Str
		case "hint":
			record.Hint = value.Str
		case "context":
			record.Context = value.Str
		case "statement", "query":
			record.Statement = value.Str
		}
		return true
	})
	return nested
}

// The columns of csvlog that a Record takes. Later versions only add to the end.
const (
	timeColumn      = 0
	processColumn   = 3
	severityColumn  = 11
	codeColumn      = 12
	messageColumn   = 13
	detailColumn    = 14
	hintColumn      = 15
	contextColumn   = 18
	statementColumn = 19
)

// csvStart matches the columns up to the session's id.
var csvStart = regexp.MustCompile(`^"?\d{4}-\d\d-\d\d [\d:.]+ [^ ,]+,[^,]*,[^,]*,"?\d+"?,[^,]*,"?[[:xdigit:]]+\.[[:xdigit:]]+"?,`)

func isCSV(line []byte) bool {
	const longestTime = len(`"2026-01-02 03:04:05.678 +0545",`)
	return bytes.IndexByte(line[:min(len(line), longestTime)], ',') >= 0 && csvStart.Match(line)
}

func (r *Reader) readCSV(first []byte) (err error) {
	record := &r.record
	r.text.Reset()
	r.text.Write(first)
	// A record goes on while a quoted field is open.
	quotes := bytes.Count(first, []byte(`"`))
	for quotes%2 == 1 {
		var line *loglines.Line
		if line, err = r.nextLine(); err != nil || isCSV(line.Text) {
			r.ahead = line
			break
		}
		r.extend(line.Text)
		record.Lines++
		quotes += bytes.Count(line.Text, []byte(`"`))
	}
	fields, csvErr := r.csv.Read()
	record.Cut = csvErr != nil || quotes%2 == 1 || len(fields) <= statementColumn
	column := func(i int) string {
		if i < len(fields) {
			return fields[i]
		}
		return ""
	}
	record.time, record.Process = column(timeColumn), column(processColumn)
	record.Severity, record.Code, record.Message = column(severityColumn), column(codeColumn), column(messageColumn)
	record.Detail, record.Hint = column(detailColumn), column(hintColumn)
	record.Context, record.Statement = column(contextColumn), column(statementColumn)
	return err
}

// cutCode removes the SQLSTATE that log_error_verbosity = verbose puts before a message.
func cutCode(message string) (code, rest string) {
	code, rest, found := strings.Cut(message, ": ")
	if found && len(code) == 5 && strings.Trim(code, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		return code, rest
	}
	return "", message
}
