package loglines

import (
	"bytes"
	"regexp"

	"github.com/tidwall/gjson"
)

var dockerStart = []byte(`{"log":"`)

var (
	replicaName   = regexp.MustCompile(`[-_]\d+$`)
	containerName = regexp.MustCompile(`^[a-z][\w.-]*$`)
	levelName     = regexp.MustCompile(`^(trace|debug|info|notice|warn|warning|error|fatal|panic)$`)
)

// unwrap removes a wrapper from the line. A runtime splits long lines: continued
// says that the stream's next record holds more of this one.
func (l *Line) unwrap() (stream []byte, continued bool) {
	switch {
	case len(l.Text) == 0:
	case l.Text[0] == '{':
		if bytes.HasPrefix(l.Text, dockerStart) {
			return l.unwrapDocker()
		}
	case isDigit(l.Text[0]):
		return l.unwrapCRI()
	case l.Text[0] == '[':
		l.cutPodName()
	default:
		l.cutComposeName()
	}
	return nil, false
}

// unwrapDocker reads a record of Docker's json-file driver:
// {"log":"text\n","stream":"stderr","time":"2026-01-02T03:04:05.6Z"}.
func (l *Line) unwrapDocker() (stream []byte, continued bool) {
	record := string(l.Text)
	text := gjson.Parse(record[len(dockerStart)-1:])
	after := record[len(dockerStart)-1+len(text.Raw):]
	if !IsJSON(l.Text) {
		l.Text, l.Cut = trimCR(bytes.TrimSuffix([]byte(text.Str), []byte("\n"))), true
		return nil, false
	}
	others := gjson.GetMany("{"+after, "stream", "time")
	if !others[0].Exists() || !others[1].Exists() {
		return nil, false // It is a program's own line, with a field named "log".
	}
	unwrapped, ended := bytes.CutSuffix([]byte(text.Str), []byte("\n"))
	l.Text, l.Time, l.Cut = trimCR(unwrapped), []byte(others[1].Str), false
	l.removeColours()
	return []byte(others[0].Str), !ended
}

// unwrapCRI reads a line of a Kubernetes node's log files:
// "2026-01-02T03:04:05.6Z stdout F text", with P for F if the text is continued.
func (l *Line) unwrapCRI() (stream []byte, continued bool) {
	const streamAndTag = len("stdout F")
	time, rest, _ := bytes.Cut(l.Text, []byte(" "))
	if len(rest) < streamAndTag || len(time) < len("2026-01-02T03:04:05Z") || time[10] != 'T' {
		return nil, false
	}
	switch string(rest[:streamAndTag]) {
	case "stdout F", "stderr F", "stdout P", "stderr P":
		l.Text, l.Time = rest[min(streamAndTag+1, len(rest)):], time
		return rest[:len("stdout")], rest[streamAndTag-1] == 'P'
	default:
		return nil, false
	}
}

// cutPodName removes "[pod/name/container] ".
func (l *Line) cutPodName() {
	if after, found := bytes.CutPrefix(l.Text, []byte("[pod/")); found {
		if name, text, found := bytes.Cut(after, []byte("] ")); found {
			l.Container, l.Text = name, text
		}
	}
}

// cutComposeName removes "name-1  | ", or "name  | " for a container with a name of its own.
func (l *Line) cutComposeName() {
	name, rest, _ := bytes.Cut(l.Text, []byte(" "))
	text, found := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("|"))
	if !found {
		return
	}
	// A log whose columns are divided by bars may start with its level.
	isPadded := rest[0] == ' '
	if replicaName.Match(name) || isPadded && containerName.Match(name) && !levelName.Match(name) {
		l.Container, l.Text = name, bytes.TrimPrefix(text, []byte(" "))
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
