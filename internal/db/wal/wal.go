// Package wal is a coordinator's log: a header and records, checksummed and fsynced.
//
// The file is text. Its first line gives the format's version. Each further line
// is a CRC-32C in hexadecimal, a space, and JSON. A checksum covers all the JSON
// up to its line, so a line that is missing or out of place is damage too.
package wal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
)

const (
	format    = "lockstep-log "
	firstLine = format + "1\n"
	sumWidth  = len("01234567 ")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Log is a log with header H and records R. Its user keeps other processes out.
type Log[H, R any] struct {
	Header H
	// Records are those that Open found.
	Records []R

	path string
	// intact is the length of the file without a torn last record.
	intact int
	sum    uint32
	file   *os.File
}

// Create writes a new log, which after a crash is there whole or not at all.
func Create[H, R any](path string, header H) (*Log[H, R], error) {
	line, _, err := frame(0, header)
	if err != nil {
		return nil, err
	}
	if err := createDurably(path, append([]byte(firstLine), line...)); err != nil {
		return nil, err
	}
	return Open[H, R](path)
}

// Open reads a log, and changes nothing until the first write. It passes over a
// last record that was cut short, and refuses any other damage.
func Open[H, R any](path string) (*Log[H, R], error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l := &Log[H, R]{path: path}
	if err := l.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

func (l *Log[H, R]) parse(data []byte) error {
	rest, found := bytes.CutPrefix(data, []byte(firstLine))
	switch {
	case !found && bytes.HasPrefix(data, []byte(format)):
		return fmt.Errorf("the log is damaged, or not of version 1: its first line must be %q", firstLine)
	case !found:
		return damage(1)
	}
	for number := 2; ; number++ {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		if !whole {
			// A record that lacks nothing but has a wrong last byte was not cut short.
			if _, complete := l.verify(line[:max(len(line)-1, 0)]); complete || number == 2 {
				return damage(number)
			}
			l.intact = len(data) - len(line)
			return nil
		}
		sum, ok := l.verify(line)
		if !ok || l.decode(line[sumWidth:], number == 2) != nil {
			return damage(number)
		}
		l.sum, rest = sum, after
	}
}

func (l *Log[H, R]) decode(text []byte, isHeader bool) error {
	if isHeader {
		return json.Unmarshal(text, &l.Header)
	}
	l.Records = append(l.Records, *new(R))
	return json.Unmarshal(text, &l.Records[len(l.Records)-1])
}

func damage(line int) error {
	return fmt.Errorf("the log is damaged at line %d. It may have held a commit, so nothing is decided from it", line)
}

func (l *Log[H, R]) verify(line []byte) (sum uint32, ok bool) {
	if len(line) < sumWidth {
		return 0, false
	}
	sum = crc32.Update(l.sum, castagnoli, line[sumWidth:])
	return sum, string(line[:sumWidth]) == fmt.Sprintf("%08x ", sum)
}

func frame[V any](before uint32, value V) (line []byte, sum uint32, err error) {
	text, err := json.Marshal(value)
	sum = crc32.Update(before, castagnoli, text)
	return fmt.Appendf(nil, "%08x %s\n", sum, text), sum, err
}

// Append adds a record that a power failure may lose. After an error, the log
// must not be written again.
func (l *Log[H, R]) Append(record R) error {
	line, sum, err := frame(l.sum, record)
	if err != nil {
		return err
	}
	if l.file == nil {
		if err := os.Truncate(l.path, int64(l.intact)); err != nil {
			return err
		}
		if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return err
		}
	}
	l.sum = sum
	_, err = l.file.Write(line)
	return err
}

// Force adds a record and makes the whole log durable.
func (l *Log[H, R]) Force(record R) error {
	if err := l.Append(record); err != nil {
		return err
	}
	return l.file.Sync()
}

// Close closes the file.
func (l *Log[H, R]) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
