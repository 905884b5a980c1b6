package bank

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/lockstep/lockstep/internal/db/wal"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// The files in a folder.
const (
	lockFile     = "lock"
	logFile      = "coordinator.log"
	protocolFile = "protocol.jsonl"
	clientsFile  = "clients.jsonl"
)

// header starts the log. It holds no address, and so no password.
type header struct {
	Identity uint64 `json:"identity,string"`
	Servers  int    `json:"servers"`
	Accounts int    `json:"accounts"`
	Strawman bool   `json:"strawman,omitzero"`
}

// folder is the log and the histories, which one process at a time appends to.
type folder struct {
	path string
	lock *flock.Flock
	// log is nil until there is one.
	log                     *wal.Log[header, record]
	protocolOut, clientsOut *os.File
	operations
	// failure is the first write that failed. Nothing may happen after it.
	failure error
}

func openFolder(path string) (*folder, error) {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	f := &folder{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	switch locked, err := f.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("another process is using the log in %s", path)
	}
	var err error
	if f.log, err = wal.Open[header, record](f.file(logFile)); errors.Is(err, fs.ErrNotExist) {
		err = f.checkUnused()
	}
	return f, err
}

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

func (f *folder) checkUnused() error {
	for _, name := range []string{protocolFile, clientsFile} {
		if _, err := os.Stat(f.file(name)); err == nil {
			return fmt.Errorf("the log %s is missing, though a run has left %s: put the log back, or use another folder", f.file(logFile), name)
		}
	}
	return nil
}

// openHistories reads the clients' history, and readies both for appending.
func (f *folder) openHistories() (err error) {
	if f.protocolOut, _, err = openLines(f.file(protocolFile)); err != nil {
		return err
	}
	var text []byte
	if f.clientsOut, text, err = openLines(f.file(clientsFile)); err != nil {
		return err
	}
	for line := range bytes.Lines(text) {
		var e entry
		if err = json.Unmarshal(line, &e); err == nil {
			err = f.note(e, f.log.Header.Accounts)
		}
		if err != nil {
			return fmt.Errorf("%s: line %d: %w. Move the file away to recover without it", f.file(clientsFile), f.lines+1, err)
		}
	}
	return nil
}

// openLines returns a file's whole lines, and drops a last one that was cut short.
func openLines(path string) (*os.File, []byte, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
		err = os.Truncate(path, int64(len(text)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	return file, text, err
}

func (f *folder) write(step func() error) {
	if f.failure == nil {
		f.failure = step()
	}
}

// Force, Append and Emit are effects of the coordinator. The histories are not
// buffered, so they are whole after kill -9, though not after a power failure.
func (f *folder) Force(r record)  { f.write(func() error { return f.log.Force(r) }) }
func (f *folder) Append(r record) { f.write(func() error { return f.log.Append(r) }) }

func (f *folder) Emit(event spec.Event) {
	f.write(func() error { return json.NewEncoder(f.protocolOut).Encode(event) })
}

// recordOperation adds a line to the clients' history.
func (f *folder) recordOperation(e entry) {
	f.write(func() error { return json.NewEncoder(f.clientsOut).Encode(e) })
	f.write(func() error { return f.note(e, f.log.Header.Accounts) })
}

// logged returns the number of the epoch that starts now, and all commits so far.
func (f *folder) logged() (epoch twopc.Epoch, commits map[spec.Txn]bool) {
	epoch, commits = 1, map[spec.Txn]bool{}
	for _, r := range f.log.Records {
		switch r.Phase {
		case twopc.Started:
			epoch++
		case twopc.Committed:
			commits[r.Txn] = true
		}
	}
	return epoch, commits
}

// close has nothing to flush: what had to be durable was forced.
func (f *folder) close() {
	if f.log != nil {
		f.log.Close()
	}
	f.protocolOut.Close()
	f.clientsOut.Close()
	f.lock.Close()
}
