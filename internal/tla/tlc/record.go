package tlc

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// recordVersion rises when a field changes its meaning, the digest's included.
const recordVersion = 1

// ErrStale is the error for a configuration that TLC has not run as it now is.
var ErrStale = errors.New("TLC has to be run")

// Record is what TLC found for one configuration.
type Record struct {
	specs.Stamp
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
	// Runs is there if it checks simulated runs.
	Runs *RunsSummary `json:"runs,omitempty"`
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

// RunsSummary stands for the simulated runs that TLC has checked.
type RunsSummary struct {
	Runs  int `json:"runs"`
	Steps int `json:"steps"`
	// Actions counts the steps of each action.
	Actions map[string]int `json:"actions"`
	// Sample is a digest of the first runs. Making those again is quick, and shows
	// whether the Go code still does what TLC accepted.
	Sample string `json:"sample"`
}

// Record returns TLC's result for the configuration as it now is, or ErrStale.
func (c Config) Record() (Record, error) {
	record, err := specs.Load[Record](c.Job, recordVersion)
	if stale, ok := errors.AsType[specs.StaleError](err); ok {
		return Record{}, fmt.Errorf("%w: %w", ErrStale, stale)
	} else if err == nil && (c.Compare == Graph && record.Graph == nil || c.Compare == Runs && record.Runs == nil) {
		return Record{}, fmt.Errorf("%w: the record has no %s", ErrStale, c.Compare)
	}
	return record, err
}

// Save records a result, unless the suite is built in or the present record says the
// same. So running TLC again changes no file, whatever its version and its number of workers.
func (c Config) Save(record Record) error {
	if old, err := c.Record(); !c.Recordable() || err == nil && old.agreesWith(record) {
		return nil
	}
	return specs.Save(c.Job, record)
}

func (r Record) agreesWith(other Record) bool {
	// Several workers may reach a state by a longer path first.
	if r.Workers > 1 || other.Workers > 1 {
		r.Depth = other.Depth
	}
	r.TLC, r.Workers = other.TLC, other.Workers
	return reflect.DeepEqual(r, other)
}
