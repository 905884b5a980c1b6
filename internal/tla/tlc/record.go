package tlc

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// recordVersion rises when a field changes its meaning, the digest's included.
const recordVersion = 1

// ErrStale is the error for a configuration that TLC has not run as it now is.
var ErrStale = errors.New("TLC has to be run")

// Record is what TLC found for one configuration.
type Record struct {
	Version int `json:"version"`
	// Hash covers the configuration and its modules as they were at the time.
	Hash string `json:"hash"`
	// TLC is its own statement of its version.
	TLC     string `json:"tlc"`
	Workers int    `json:"workers"`
	// Verdict is "valid", or "invalid" if a property is Violated.
	Verdict  string `json:"verdict"`
	Violated string `json:"violated,omitempty"`
	// States, Transitions and Depth are TLC's distinct states, states generated
	// and depth, up to the violation if there is one. It gives no depth if liveness fails.
	States      int `json:"states"`
	Transitions int `json:"transitions"`
	Depth       int `json:"depth,omitempty"`
	// Graph is there if the configuration compares graphs.
	Graph *Summary `json:"graph,omitempty"`
}

// Summary stands for a whole state graph, less its self-loops and repeated edges.
type Summary struct {
	Initial int `json:"initial"`
	States  int `json:"states"`
	Edges   int `json:"edges"`
	// Actions counts the edges of each action.
	Actions map[string]int `json:"actions"`
	Digest  string         `json:"digest"`
}

func recordFile(c Config) string { return "results/" + c.Name + ".json" }

// Record returns TLC's result for a configuration as it now is, or ErrStale.
func (s Suite) Record(c Config) (Record, error) {
	var record Record
	text, err := s.read(c.folder, recordFile(c))
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("%w: there is no record", ErrStale)
	} else if err != nil {
		return Record{}, err
	}
	switch err := json.Unmarshal([]byte(text), &record); {
	case err != nil:
		return Record{}, fmt.Errorf("%w: %s is damaged: %w", ErrStale, recordFile(c), err)
	case record.Version != recordVersion:
		return Record{}, fmt.Errorf("%w: the record has version %d, not %d", ErrStale, record.Version, recordVersion)
	case record.Hash != c.hash():
		return Record{}, fmt.Errorf("%w: the configuration or one of its modules has changed since it was recorded", ErrStale)
	case c.Compare == Graph && record.Graph == nil:
		return Record{}, fmt.Errorf("%w: the record has no graph", ErrStale)
	}
	return record, nil
}

// Save replaces the record of a configuration, in a suite that has a Dir.
func (s Suite) Save(c Config, record Record) error {
	if s.dir == "" {
		return errors.New("the embedded suite can't be changed")
	}
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(s.dir, c.folder, filepath.FromSlash(recordFile(c)))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o644)
}
