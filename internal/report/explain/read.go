package explain

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/base/textfile"
)

const (
	maxLine      = 64 << 20
	maxStatement = 16 << 10
)

// Read streams the deadlocks in a text, wherever in it they stand. It keeps no
// more than two in memory. An error is the last thing that it yields.
func Read(file io.Reader) iter.Seq2[*Deadlock, error] {
	return func(yield func(*Deadlock, error) bool) {
		text, err := textfile.Decode(file)
		if err != nil {
			yield(nil, err)
			return
		}
		wanted := true
		found := func(d *Deadlock) {
			d.Diagnosis = diagnose(d)
			wanted = wanted && yield(d, nil)
		}
		innodb, postgres := innodbReader{found: found}, postgresReader{found: found}
		lines := bufio.NewScanner(text)
		lines.Buffer(make([]byte, 64<<10), maxLine)
		lines.Split(scanLines)
		number := 0
		for wanted && lines.Scan() {
			number++
			for line := range strings.SplitSeq(unfold(lines.Text()), "\n") {
				line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t\r")
				innodb.read(line, number)
				postgres.read(line, number)
			}
		}
		innodb.end()
		postgres.end()
		if err = lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("longer than %d MiB", maxLine>>20)
		}
		if err != nil && wanted {
			yield(nil, fmt.Errorf("line %d: %w", number+1, err))
		}
	}
}

// scanLines also ends a line at a carriage return that stands alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 {
		searched = data[:max(len(data)-1, 0)]
	}
	if at := bytes.IndexByte(searched, '\r'); at >= 0 {
		return at + 1, data[:at], nil
	}
	return advance, line, err
}

var unescaper = strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`, `\\`, `\`)

// unfold restores the lines of a report that "mysql -e" or a JSON log put on one.
func unfold(line string) string {
	if strings.Contains(line, `\nTRANSACTION `) || strings.Contains(line, `.\nProcess `) {
		return unescaper.Replace(line)
	}
	return line
}

var timePattern = regexp.MustCompile(`(\d{4}-\d\d-\d\d|\b\d{6})[T ] ?\d?\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d| UTC| GMT)?`)

// timeIn finds a date and time, in today's form or as YYMMDD.
func timeIn(line string) string {
	return strings.Join(strings.Fields(timePattern.FindString(line)), " ")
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

func (t *Transaction) extendStatement(line string) {
	if line = strings.TrimSpace(line); line != "" && len(t.Statement) < maxStatement {
		t.Statement = strings.TrimSpace(t.Statement + " " + line[:min(len(line), maxStatement)])
	}
}
