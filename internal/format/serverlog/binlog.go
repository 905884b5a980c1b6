package serverlog

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/internal/format/xid"
)

const (
	// delimiter ends each statement that mysqlbinlog prints.
	delimiter = "/*!*/;"
	// headerTime is the layout of the time that starts an event's header.
	headerTime = "#060102 15:04:05"
)

var binlogHeader = regexp.MustCompile(`^#\d{6} [ \d]\d:\d\d:\d\d server id `)

func isBinlogHeader(line []byte) bool {
	return len(line) > len(headerTime) && line[0] == '#' && bytes.HasPrefix(line[len(headerTime):], []byte(" server id ")) && binlogHeader.Match(line)
}

// binlogReader reads what mysqlbinlog prints. A binary log holds only what
// succeeded, and has each transaction's changes together.
type binlogReader struct {
	*Server
	// header is the time of the current event, in the zone in which mysqlbinlog ran.
	header []byte
	// anchor is the header time of an event whose epoch time is known too, which gives that zone.
	anchor      []byte
	anchorEpoch int64
	// insideStatement says that the next line continues a statement.
	insideStatement bool
	// local says that a transaction other than XA is open, and name what a comment calls it.
	local bool
	name  string
}

func readBinlog(s *Server, lines *loglines.Reader) error {
	r := binlogReader{Server: s}
	s.logsStatements = true
	for {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		r.readLine(line)
	}
}

func (r *binlogReader) readLine(line *loglines.Line) {
	text := bytes.TrimRight(line.Text, " \t")
	if r.local && bytes.Contains(text, []byte("txn=")) {
		if name := xid.InComment(string(text)); name != "" {
			r.name = name
		}
	}
	switch {
	case isBinlogHeader(text):
		r.header, r.insideStatement = append(r.header[:0], text[:len(headerTime)]...), false
		if bytes.Contains(text, []byte("\tStart: ")) && bytes.HasSuffix(text, []byte(" at startup")) && len(r.steps) > 0 {
			r.add(crash, "", line.Number, r.time())
			r.add(restart, "", line.Number, r.time())
		}
	case r.insideStatement:
		r.insideStatement = !bytes.HasSuffix(text, []byte(delimiter))
	case len(text) == 0 || text[0] == '#':
	case line.Cut && text[len(text)-1] != ';':
		r.noteCut(line.Number)
		r.lastTear = line.Number
	default:
		first, ended := bytes.CutSuffix(text, []byte(delimiter))
		r.insideStatement = !ended
		r.readStatement(first, line.Number)
	}
}

// readStatement takes the first line of a statement.
func (r *binlogReader) readStatement(text []byte, line int) {
	if timestamp, found := bytes.CutPrefix(text, []byte("SET TIMESTAMP=")); found {
		seconds, _, _ := bytes.Cut(timestamp, []byte("."))
		if epoch, err := strconv.ParseInt(string(seconds), 10, 64); err == nil {
			r.anchor, r.anchorEpoch = append(r.anchor[:0], r.header...), epoch
		}
		return
	}
	if xa, found := bytes.CutPrefix(text, []byte("XA ")); found {
		r.local = false
		r.readXA(string(xa), line)
		return
	}
	switch string(text) {
	case "BEGIN", "START TRANSACTION":
		r.local, r.name = true, ""
	case "COMMIT":
		if r.local && r.name != "" {
			r.add(commitAlone, r.name, line, r.time())
		}
		r.local = false
	}
}

func (r *binlogReader) readXA(statement string, line int) {
	verb, operand, _ := strings.Cut(statement, " ")
	id, onePhase := strings.CutSuffix(operand, " ONE PHASE")
	switch {
	case verb == "PREPARE":
		r.add(prepare, id, line, r.time())
	case verb == "COMMIT" && onePhase:
		r.add(commitAlone, id, line, r.time())
	case verb == "COMMIT":
		r.add(commit, id, line, r.time())
	case verb == "ROLLBACK":
		r.add(rollback, id, line, r.time())
	}
}

// time returns that of the current event, or none until the zone is known.
func (r *binlogReader) time() logtime.Time {
	header, headerErr := time.Parse(headerTime, string(r.header))
	anchor, anchorErr := time.Parse(headerTime, string(r.anchor))
	if headerErr != nil || anchorErr != nil {
		return logtime.Time{}
	}
	return logtime.Time{Nanos: time.Unix(r.anchorEpoch, 0).Add(header.Sub(anchor)).UnixNano(), Resolution: time.Second}
}
