// Package loglines reads the lines of a log as its program wrote them, without
// what Docker or Kubernetes put around them.
package loglines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

const (
	// maxLine is the length in bytes that a line must stay under.
	maxLine = 64 << 20
	// headSize is how much of a file shows what its line breaks are.
	headSize = 64 << 10
)

// Line is one line of a log.
type Line struct {
	// Text has no line break and no colour codes.
	Text []byte
	// Number is that of the file's line on which the text starts. It counts on
	// through all of a Reader's files.
	Number int
	// Time is the container runtime's time for the line, if it gave one.
	Time []byte
	// Container is the name that `docker compose logs` or `kubectl logs --prefix` put first.
	Container []byte
	// Cut says that no line break ends the text, so it may be incomplete.
	Cut bool
}

// Reader reads lines from files that continue each other.
type Reader struct {
	files   []io.Reader
	scanner *bufio.Scanner
	buffer  []byte
	number  int
	// ends holds the number of the last line of each file that has been read.
	ends []int
	// rest is what follows a tear in the file's current line.
	rest []byte
	// pieces holds the lines that a runtime has split, one at most for each stream.
	pieces []piece
	line   Line
	// container is the latest that a line named.
	container         string
	severalContainers bool
}

// piece is the start of a line, whose end a runtime has yet to write.
type piece struct {
	Line
	stream string
}

// NewReader reads UTF-8 text, such as textfile.Decode returns. Give rotated files oldest first.
func NewReader(files ...io.Reader) *Reader {
	return &Reader{files: files, buffer: make([]byte, headSize)}
}

// Next returns the next line, which is valid until the next call, or io.EOF after the last.
func (r *Reader) Next() (*Line, error) {
	for {
		raw, err := r.nextRaw()
		if errors.Is(err, io.EOF) && len(r.pieces) > 0 {
			r.line, r.pieces = r.pieces[0].Line, r.pieces[1:]
			r.line.Cut = true
			return &r.line, nil
		}
		if err != nil {
			return nil, err
		}
		text, ended := bytes.CutSuffix(r.cutAtTear(raw), []byte("\n"))
		r.line = Line{Text: trimCR(text), Number: r.number, Cut: !ended}
		r.line.removeColours()
		stream, continued := r.line.unwrap()
		if name := r.line.Container; name != nil && string(name) != r.container {
			r.container, r.severalContainers = string(name), r.container != ""
		}
		if !continued && len(r.pieces) == 0 || r.joinPieces(stream, continued) {
			return &r.line, nil
		}
	}
}

// Locate turns a Line's Number into the index of its file and its number there.
func (r *Reader) Locate(number int) (file, line int) {
	file, _ = slices.BinarySearch(r.ends, number)
	if file == 0 {
		return 0, number
	}
	return file, number - r.ends[file-1]
}

// Count is the number of the files' lines that have been read.
func (r *Reader) Count() int { return r.number }

// HasSeveralContainers reports whether the lines so far name more than one Container.
func (r *Reader) HasSeveralContainers() bool { return r.severalContainers }

// nextRaw returns a line of a file with its line break, if it has one.
func (r *Reader) nextRaw() ([]byte, error) {
	if rest := r.rest; len(rest) > 0 {
		r.rest = nil
		return rest, nil
	}
	for len(r.ends) < len(r.files) {
		startsFile := r.scanner == nil
		if startsFile {
			r.scanner = bufio.NewScanner(r.files[len(r.ends)])
			r.scanner.Buffer(r.buffer, maxLine)
			r.scanner.Split(new(lineSplitter).split)
		}
		if r.scanner.Scan() {
			r.number++
			raw := r.scanner.Bytes()
			if startsFile {
				// Rotation by copying and truncating leaves zeros before the first line.
				raw = bytes.TrimLeft(raw, "\x00")
			}
			// Files joined end to end keep their byte-order marks.
			return bytes.TrimPrefix(raw, []byte("\ufeff")), nil
		}
		if err := r.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			_, line := r.Locate(r.number + 1)
			return nil, fmt.Errorf("line %d: the line is longer than %d MiB", line, maxLine>>20)
		} else if err != nil {
			return nil, err
		}
		r.scanner, r.ends = nil, append(r.ends, r.number)
	}
	return nil, io.EOF
}

// lineSplitter splits one file into lines that end in LF.
type lineSplitter struct {
	// breaks holds the bytes that end a line. A CR alone does only if most of the
	// file's first lines end so, since a query may hold one.
	breaks string
	// searched is how much of the current line is known to hold no break.
	searched int
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if s.breaks == "" {
		if !atEOF && len(data) < headSize {
			return 0, nil, nil
		}
		s.breaks = "\n"
		if loneCRs := bytes.Count(data, []byte("\r")) - bytes.Count(data, []byte("\r\n")); loneCRs > bytes.Count(data, []byte("\n")) {
			s.breaks = "\r\n"
		}
	}
	found := bytes.IndexAny(data[s.searched:], s.breaks)
	at := s.searched + found
	switch {
	case found < 0 && atEOF && len(data) > 0:
		at = len(data) - 1
	case found < 0:
		s.searched = len(data)
		return 0, nil, nil
	case data[at] == '\n':
	case bytes.HasPrefix(data[at:], []byte("\r\n")):
		at++
	case at == len(data)-1 && !atEOF:
		return 0, nil, nil // An LF may follow.
	default:
		data[at] = '\n'
	}
	s.searched = 0
	return at + 1, data[:at+1], nil
}

// cutAtTear returns what was written before a crash tore the line, and keeps the
// rest for the next call. A tear shows as the zeros that a power failure leaves,
// or as one of Docker's records that starts inside another.
func (r *Reader) cutAtTear(raw []byte) []byte {
	if at := bytes.IndexByte(raw, 0); at >= 0 {
		r.rest = bytes.TrimLeft(raw[at:], "\x00")
		return raw[:at]
	}
	if after, isDocker := bytes.CutPrefix(raw, dockerStart); isDocker {
		if at := bytes.Index(after, dockerStart); at >= 0 {
			r.rest = after[at:]
			return raw[:len(dockerStart)+at]
		}
	}
	return raw
}

// joinPieces puts the current line after the earlier pieces of its stream, and
// reports whether it is now whole.
func (r *Reader) joinPieces(stream []byte, continued bool) bool {
	i := slices.IndexFunc(r.pieces, func(p piece) bool { return p.stream == string(stream) })
	if i < 0 {
		if continued {
			first := Line{Text: bytes.Clone(r.line.Text), Number: r.line.Number, Time: bytes.Clone(r.line.Time)}
			r.pieces = append(r.pieces, piece{first, string(stream)})
		}
		return !continued
	}
	joined := &r.pieces[i].Line
	joined.Text = append(joined.Text, r.line.Text...)
	if continued && len(joined.Text) < maxLine {
		return false
	}
	joined.Cut = r.line.Cut || continued
	r.line = *joined
	r.pieces = slices.Delete(r.pieces, i, i+1)
	return true
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

func (l *Line) removeColours() {
	if bytes.IndexByte(l.Text, '\x1b') >= 0 {
		l.Text = colourCode.ReplaceAll(l.Text, nil)
	}
}

func trimCR(text []byte) []byte { return bytes.TrimSuffix(text, []byte("\r")) }
