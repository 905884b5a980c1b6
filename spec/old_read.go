package spec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// maxLine is the length in bytes that a line of a history must stay under.
const maxLine = 16 << 20

// ParseError is a line that is no event.
type ParseError struct {
	Line int
	Err  error
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *ParseError) Unwrap() error { return e.Err }

// Entry is an event and the number of its line.
type Entry struct {
	Event
	Line int
}

// Reader reads a protocol history from text, such as Decode returns.
type Reader struct {
	lines  *bufio.Scanner
	line   int
	parser parser
}

// NewReader reads text, holding one line at a time.
func NewReader(text io.Reader) *Reader {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 32<<10), maxLine)
	return &Reader{lines: lines, parser: parser{recent: make([]string, recentNames)}}
}

// Next returns the next event, or io.EOF after the last. It skips only blank lines.
func (r *Reader) Next() (entry Entry, err error) {
	for r.lines.Scan() {
		r.line++
		// Files joined end to end keep their byte-order marks.
		line := bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff"))
		if len(line) == 0 || line[0] != '{' && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		entry.Line = r.line
		if err = r.parser.parse(line, &entry.Event); err == nil {
			return entry, nil
		}
		if r.lines.Err() != nil {
			// The line is broken only because reading failed.
			return entry, r.lines.Err()
		}
		return entry, &ParseError{r.line, err}
	}
	switch err = r.lines.Err(); {
	case err == nil:
		return entry, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return entry, &ParseError{r.line + 1, fmt.Errorf("the line is longer than %d MiB", maxLine>>20)}
	default:
		return entry, err
	}
}

// SkipTo passes over lines, unchecked, so that Next starts at the one given.
func (r *Reader) SkipTo(line int) {
	for r.line+1 < line && r.lines.Scan() {
		r.line++
	}
}

// Each passes every remaining event to visit, up to the first error of either.
func (r *Reader) Each(visit func(Entry) error) error {
	for {
		entry, err := r.Next()
		if err == nil {
			err = visit(entry)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// ObserveAll observes every event of a history's text, which it parses on a
// second goroutine. After an error the violations found still stand, and without
// one the verdict is Undecided.
func (c *Checker) ObserveAll(text io.Reader) (err error) {
	const batches, batchSize = 4, 2048
	full, empty := make(chan []Entry, batches), make(chan []Entry, batches)
	for range batches - 1 {
		empty <- nil
	}
	go func() {
		defer close(full)
		var batch []Entry
		err = NewReader(text).Each(func(entry Entry) error {
			if batch = append(batch, entry); len(batch) == batchSize {
				full <- batch
				batch = <-empty
			}
			return nil
		})
		full <- batch
	}()
	for batch := range full {
		for i := range batch {
			c.Observe(batch[i].Event, batch[i].Line)
		}
		empty <- batch[:0]
	}
	if err != nil && c.stopped == "" {
		c.stopped = "the history was not read to its end: " + err.Error()
	}
	return err
}

var (
	protocolField = regexp.MustCompile(`(?i)" *(event|txn) *"\s*:`)
	clientField   = regexp.MustCompile(`(?i)" *f *"\s*:|:f\s|:invoke`)
)

// IsProtocol tells from the start of a file's text whether it is meant as a
// protocol history, even a broken one, rather than as a history of clients.
func IsProtocol(head []byte) bool {
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if _, err := ParseEvent(firstLine); err == nil {
		return true
	}
	return !clientField.Match(head) && protocolField.Match(head)
}
