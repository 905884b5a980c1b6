package eventlog

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Record is an event, with where and when it was logged.
type Record struct {
	spec.Event
	// File and Line say where it is. Several events may share a line. Line is 0
	// for an event that the reader inferred, which proofs leave out.
	File string
	Line int
	// Time is in nanoseconds since the epoch, and counts only if Timed.
	Time  int64
	Timed bool
	// Resolution is how far Time may have been rounded down.
	Resolution time.Duration
	// Text is the original line, for proofs to quote. If it is empty they spell out the event.
	Text string
}

// Caveats are what the reader of a log knows and its events do not show.
type Caveats struct {
	// Doubts keep the verdict from being valid.
	Doubts []Doubt
	// Unchecked says what this kind of log can't show. It is printed with the verdict.
	Unchecked []string
	// Notes go to standard error, and change no verdict.
	Notes []string
	// Skipped counts the lines that are no events.
	Skipped int
}

// Add takes in those of another log of the run.
func (c *Caveats) Add(other Caveats) {
	c.Doubts, c.Notes = append(c.Doubts, other.Doubts...), append(c.Notes, other.Notes...)
	c.Skipped += other.Skipped
	for _, text := range other.Unchecked {
		if !slices.Contains(c.Unchecked, text) {
			c.Unchecked = append(c.Unchecked, text)
		}
	}
}

// Doubt is a reason not to trust the events fully, such as a line torn by a crash.
type Doubt struct {
	// Reason names the file and line, if there is one.
	Reason string
	// Explains reports whether what is missing could account for a violation,
	// which is then withdrawn. If it is nil, every violation stands.
	Explains func(spec.Violation) bool
}
