// Package wal is a write-ahead log of JSON records, one a line.
package wal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/afero"
)

const (
	logName     = "log"
	nextLogName = "log.next"
	// checkpointEvery is small, so that short tests reach a checkpoint.
	checkpointEvery = 16
)

// Log is an open log. It is not safe for concurrent use.
type Log[R any] struct {
	dir      afero.Fs
	file     afero.File
	snapshot func() []R
	appended int
	err      error
	failed   chan error
}

// Open passes each record in dir's log to apply. snapshot must return records that
// rebuild the state as it is; from time to time they replace the log.
func Open[R any](dir afero.Fs, apply func(R), snapshot func() []R) (*Log[R], error) {
	data, err := afero.ReadFile(dir, logName)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var record R
		if err := json.Unmarshal(line, &record); err != nil {
			// A crash has torn the last write, which was never acknowledged.
			break
		}
		apply(record)
	}
	l := &Log[R]{dir: dir, snapshot: snapshot, failed: make(chan error, 1)}
	// This drops a torn record, and makes durable what was read from the page cache.
	return l, l.checkpoint()
}

// Append returns once the record is durable. After an error it may or may not be,
// and every later call fails too.
func (l *Log[R]) Append(record R) error {
	if l.err == nil {
		if l.err = l.append(record); l.err != nil {
			l.failed <- l.err
		}
	}
	return l.err
}

// Failed yields the log's first error. The process should then exit, and recover from the disk.
func (l *Log[R]) Failed() <-chan error { return l.failed }

func (l *Log[R]) append(record R) error {
	if l.appended++; l.appended%checkpointEvery == 0 {
		if err := l.checkpoint(); err != nil {
			return err
		}
	}
	if err := json.NewEncoder(l.file).Encode(record); err != nil {
		return err
	}
	return l.file.Sync()
}

func (l *Log[R]) checkpoint() error {
	next, err := l.dir.OpenFile(nextLogName, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	if l.file != nil {
		l.file.Close()
	}
	l.file = next
	var records bytes.Buffer
	for _, record := range l.snapshot() {
		if err := json.NewEncoder(&records).Encode(record); err != nil {
			return err
		}
	}
	if _, err := records.WriteTo(next); err != nil {
		return err
	}
	if err := next.Sync(); err != nil {
		return err
	}
	if err := l.dir.Rename(nextLogName, logName); err != nil {
		return err
	}
	folder, err := l.dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
