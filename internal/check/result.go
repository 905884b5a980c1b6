// Package check judges history files of either kind, within limits of time and
// memory: the work behind `lockstep check`.
package check

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// Options are the command's flags. Those for one kind of history mean nothing to the other.
type Options struct {
	ClientOptions
	ProtocolOptions
	LogOptions
	// Timeout is for each history, and Memory for the process. Zero is no limit.
	Timeout time.Duration
	Memory  uint64
}

// ProtocolOptions are the flags for protocol histories.
type ProtocolOptions struct {
	// Skew is the most by which the clocks of two merged logs differ.
	Skew time.Duration
	// SkewUnknown says that nobody has vouched for the clocks.
	SkewUnknown bool
	// StartsLate says that the logs start in the middle of the run, and Ended that it had settled where they stop.
	StartsLate, Ended bool
	Order             Order
}

// Result is the judgement of one history, as --json prints it.
type Result struct {
	File       string       `json:"file"`
	Verdict    spec.Verdict `json:"verdict"`
	Violations []Violation  `json:"violations"`
	// Doubts are the violations that an undecided protocol history neither shows nor rules out.
	Doubts []Violation `json:"doubts,omitzero"`
	// Reason says why the history was not judged to its end, and Error why it
	// could not be read. The violations found until then still stand.
	Reason string `json:"reason,omitzero"`
	Error  string `json:"error,omitzero"`
	// Note says what made the check weaker than it might have been.
	Note string `json:"note,omitzero"`
	// Skipped counts the lines that are no events.
	Skipped int `json:"skipped,omitzero"`
	// Unchecked says what this kind of log can't show.
	Unchecked []string `json:"unchecked,omitzero"`

	Files  []string     `json:"files,omitzero"`
	Counts *spec.Counts `json:"counts,omitzero"`
	ClientResult

	// footprint is set for a protocol history that is one of several files.
	footprint *footprint
	// WritePage draws the history as HTML. It is nil if the file's kind is unknown.
	WritePage func(context.Context, io.Writer) error `json:"-"`
}

// Violation is a broken rule, with its lines quoted.
type Violation struct {
	spec.Violation
	// Files gives the file of each line, for merged logs.
	Files []string `json:"files,omitzero"`
	// Indexes cites the entries of a clients' history that is all on one line.
	Indexes []int64 `json:"indexes,omitempty"`
	Quotes  []Quote `json:"-"`
	AnomalyProof
}

// Quote is a line of a proof. Text is empty if the line can't be read again.
type Quote struct {
	Where, Text string
	Culprit     bool
}

// stopped records why a history was not read to its end.
func (r *Result) stopped(ctx context.Context, err error) {
	if cause := context.Cause(ctx); cause != nil && (errors.Is(err, cause) || errors.Is(err, ctx.Err())) {
		r.Reason = cause.Error()
	} else {
		r.Reason, r.Error = "", err.Error()
	}
	if r.Verdict == spec.Valid {
		r.Verdict = spec.Undecided
	}
}
