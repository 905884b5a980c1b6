package specs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Stamp begins every record, and ties it to the sources that were checked.
type Stamp struct {
	// Version is that of the record's format.
	Version int `json:"version"`
	// Hash covers the job's sources as they were at the time.
	Hash string `json:"hash"`
}

// RecordStamp returns the stamp of a record that embeds one.
func (s Stamp) RecordStamp() Stamp { return s }

// Stamp returns what a fresh record of the job begins with.
func (j Job) Stamp(version int) Stamp { return Stamp{version, j.Sources.Hash()} }

// StaleError says why a job has no record of its present sources.
type StaleError struct{ Reason string }

func (e StaleError) Error() string { return e.Reason }

func (j Job) recordFile() string { return "results/" + j.Name + ".json" }

// Recordable reports whether the job's suite is on disk, and so takes records.
func (j Job) Recordable() bool { return j.suite.dir != "" }

// Load returns the record of a job as it now is, or a [StaleError].
func Load[Record interface{ RecordStamp() Stamp }](j Job, version int) (Record, error) {
	var record, none Record
	text, err := j.suite.read(j.folder, j.recordFile())
	if errors.Is(err, fs.ErrNotExist) {
		return none, StaleError{"there is no record"}
	} else if err != nil {
		return none, err
	}
	err = json.Unmarshal([]byte(text), &record)
	switch stamp := record.RecordStamp(); {
	case err != nil:
		return none, StaleError{fmt.Sprintf("%s is damaged: %v", j.recordFile(), err)}
	case stamp.Version != version:
		return none, StaleError{fmt.Sprintf("the record has version %d, not %d", stamp.Version, version)}
	case stamp != j.Stamp(version):
		return none, StaleError{"it or one of its modules has changed since it was recorded"}
	}
	return record, nil
}

// Save replaces the record of a job that is Recordable.
func Save[Record interface{ RecordStamp() Stamp }](j Job, record Record) error {
	if !j.Recordable() {
		return errors.New("the embedded suite can't be changed")
	}
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	path := j.Path(j.recordFile())
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o644)
}
