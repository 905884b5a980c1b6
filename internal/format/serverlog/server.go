// Package serverlog finds the branches of distributed transactions in the logs
// of database servers, joins them, and gives them as protocol events.
//
// A reader for each product turns a log into steps. The steps of one server are
// then gathered into branches, and Join gathers the branches of all the servers
// into transactions. docs/server-logs.md says what each line is taken to mean.
package serverlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/format/loglines"
	"github.com/lockstep/lockstep/internal/format/logtime"
	"github.com/lockstep/lockstep/internal/format/pglog"
	"github.com/lockstep/lockstep/spec"
)

// Format is a kind of server log.
type Format uint8

// The formats. RawBinlog is recognised only to say how to convert it.
const (
	Unknown Format = iota
	Postgres
	Binlog
	RawBinlog
)

// Recognise tells the format from the start of a file's text.
func Recognise(head []byte) Format {
	if bytes.HasPrefix(head, []byte("\xfebin")) {
		return RawBinlog
	}
	lines := loglines.NewReader(bytes.NewReader(head))
	for line, err := lines.Next(); err == nil; line, err = lines.Next() {
		if isBinlogHeader(line.Text) || string(line.Text) == "DELIMITER "+delimiter {
			return Binlog
		}
		if pglog.IsDistinctive(line.Text) {
			return Postgres
		}
	}
	return Unknown
}

// action is what a step does.
type action uint8

const (
	ignored action = iota
	prepare
	// refuse is a PREPARE that failed, and idlePrepare one outside any transaction.
	refuse
	idlePrepare
	commit
	rollback
	// commitAlone and rollbackAlone end a branch that was never prepared.
	commitAlone
	rollbackAlone
	// missing is a commit or rollback of a branch that the server does not have.
	missing
	crash
	restart
)

// The bounds of a step that has no time.
const (
	longAgo   = math.MinInt64
	farFuture = math.MaxInt64
)

// step is a statement or a message that bears on a branch.
type step struct {
	// earliest and latest bound its time, in nanoseconds since the epoch.
	earliest, latest int64
	line             int
	branch           int32
	action           action
	// unsure says that the log does not show whether it took effect.
	unsure bool
}

func (s *step) timed() bool { return s.earliest != longAgo }

// Server is what one server's log shows.
type Server struct {
	// Zones holds the logtime.Time.Zone of its times, without repeats.
	Zones []string

	node   spec.Node
	files  []string
	format Format
	locate func(number int) (file, line int)
	lines  int

	steps []step
	// ids holds the steps' names end to end, and idEnds where each ends.
	ids      strings.Builder
	idEnds   []int
	branches []branch
	// crashes holds the indexes of those steps.
	crashes []int32
	// restarts is empty if the log does not say what a start found.
	restarts []recovery
	// logsStatements says that the log shows statements, and not only their errors.
	logsStatements bool
	// fingerprint is the same for two copies of one log, and may be empty.
	fingerprint string
	// lastTear is the number of the last torn line that could have ended a branch, or 0.
	lastTear int
	notes    []string
	doubts   []eventlog.Doubt
	// packed holds the events once Join has run, in place of the steps and branches.
	packed []byte
}

// ErrSeveralContainers says that a file holds more than one server's log.
var ErrSeveralContainers = errors.New("this mixes the logs of several containers: save each server's log in a file of its own")

// Read reads the log of the server named node, which is in the files' lines.
func Read(format Format, lines *loglines.Reader, files []string, node spec.Node) (*Server, error) {
	s := &Server{node: node, files: files, format: format, locate: lines.Locate}
	var err error
	switch format {
	case Postgres:
		err = readPostgres(s, lines)
	case Binlog:
		err = readBinlog(s, lines)
	default:
		return nil, errors.New("this is a binary log as the server wrote it: give what mysqlbinlog prints for it")
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if lines.HasSeveralContainers() {
		return nil, ErrSeveralContainers
	}
	s.lines = lines.Count()
	s.gatherBranches()
	return s, nil
}

// add appends a step, and returns its index. A zero Time is none.
func (s *Server) add(a action, id string, line int, t logtime.Time) int {
	added := step{earliest: longAgo, latest: farFuture, line: line, action: a}
	if t.Resolution > 0 {
		added.earliest, added.latest = t.Nanos, t.Nanos+int64(t.Resolution)-1
		if !slices.Contains(s.Zones, t.Zone) {
			s.Zones = append(s.Zones, t.Zone)
		}
	}
	s.ids.WriteString(id)
	s.steps, s.idEnds = append(s.steps, added), append(s.idEnds, s.ids.Len())
	return len(s.steps) - 1
}

// id returns the name that a step gives its branch.
func (s *Server) id(step int32) string {
	start := 0
	if step > 0 {
		start = s.idEnds[step-1]
	}
	return s.ids.String()[start:s.idEnds[step]]
}

func (s *Server) where(number int) string {
	file, line := s.locate(number)
	return fmt.Sprintf("%s:%d", s.files[file], line)
}

// name is the server's newest file.
func (s *Server) name() string { return s.files[len(s.files)-1] }

func (s *Server) noteCut(number int) {
	const maxNotes = 10
	if len(s.notes) < maxNotes {
		s.notes = append(s.notes, s.where(number)+" is cut short")
	}
}

// orderTimes widens the times until they never fall. Sessions take their times a
// little before they write, while the order of the lines is certain.
func (s *Server) orderTimes() {
	latest, earliest := int64(longAgo), int64(farFuture)
	for i := range s.steps {
		if forward := &s.steps[i]; forward.timed() {
			latest = max(latest, forward.latest)
			forward.latest = latest
		}
		if backward := &s.steps[len(s.steps)-1-i]; backward.timed() {
			earliest = min(earliest, backward.earliest)
			backward.earliest = earliest
		}
	}
}

func (a action) isEvent() bool { return a != ignored && a != missing }
