package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/spec"
)

// Source is a log of protocol events in any format, whose own order is trusted.
type Source interface {
	// Name is what messages call it: usually its file.
	Name() string
	// Each passes the events to visit in order, up to the first error of either,
	// and may reuse the record. It ends soon after ctx does. It is called again to
	// quote proofs and draw pages, and must then give the same events.
	Each(ctx context.Context, visit func(*eventlog.Record) error) error
	// HasBegins reports whether this kind of log lists the participants of a commit.
	HasBegins() bool
	// Caveats is called once, when all the sources of a run have been read.
	Caveats() eventlog.Caveats
}

// historySource is a protocol history in lockstep's own format.
type historySource struct {
	*input
	// unread is the text that was opened to recognise the format, until it is used.
	unread io.Reader
	// merged says that the times matter, so that a bad one is an error.
	merged bool
	// unrecognised says that its start does not look like a protocol history.
	unrecognised bool
	// ignoredTimeField names a field that may hold the times which a merge needs.
	ignoredTimeField string
}

func (s *historySource) Name() string { return s.path }

func (s *historySource) HasBegins() bool { return true }

func (s *historySource) Caveats() (caveats eventlog.Caveats) {
	if s.ignoredTimeField != "" {
		caveats.Doubts = []eventlog.Doubt{{Reason: fmt.Sprintf(
			`%s has events with no "time" and a date in %q, so their order across files went unchecked: name that field "time"`, s.path, s.ignoredTimeField)}}
	}
	return caveats
}

func isPipe(source Source) bool {
	history, ok := source.(*historySource)
	return ok && !history.regular
}

func (s *historySource) Each(ctx context.Context, visit func(*eventlog.Record) error) error {
	text := s.unread
	if s.unread = nil; text == nil {
		reopened, stop := s.open(ctx)
		defer stop()
		text = reopened
	}
	reader := eventlog.NewReader(text)
	reader.StrictTimes = s.merged
	err := reader.Each(func(record *eventlog.Record) error {
		record.File = s.path
		return visit(record)
	})
	s.ignoredTimeField = reader.IgnoredTimeField
	if _, unparsed := errors.AsType[*eventlog.ParseError](err); unparsed && s.unrecognised {
		return fmt.Errorf("--merge takes protocol histories, PostgreSQL logs, the output of mysqlbinlog, or any log with --map: %w", err)
	}
	return err
}

// withEnd returns the source with an end after its last event, if --ended says that the run had settled.
func (r *Run) withEnd(source Source) Source {
	if r.Ended {
		return endedSource{source}
	}
	return source
}

type endedSource struct{ Source }

func (s endedSource) Each(ctx context.Context, visit func(*eventlog.Record) error) error {
	end, ended := eventlog.Record{Kind: spec.EventEnd, File: s.Name()}, false
	err := s.Source.Each(ctx, func(record *eventlog.Record) error {
		end.File, ended = record.File, record.Kind == spec.EventEnd
		return visit(record)
	})
	if err != nil || ended {
		return err
	}
	return visit(&end)
}

// caveatsOf gathers those of all the sources of a run, without repeats.
func caveatsOf(sources ...Source) (all eventlog.Caveats) {
	for _, source := range sources {
		all.Add(source.Caveats())
	}
	return all
}

// applyCaveats weakens the verdict, and returns the violations that still stand.
func (r *Result) applyCaveats(caveats eventlog.Caveats, violations []spec.Violation) []spec.Violation {
	r.Unchecked, r.Skipped = caveats.Unchecked, caveats.Skipped
	for _, note := range caveats.Notes {
		r.note(note)
	}
	for _, doubt := range caveats.Doubts {
		before := len(violations)
		if doubt.Explains != nil {
			violations = slices.DeleteFunc(violations, doubt.Explains)
		}
		r.Counts.Violations -= before - len(violations)
		if len(violations) == 0 && (r.Verdict != spec.Undecided || doubt.Explains == nil && r.Reason == "") {
			r.Verdict, r.Reason = spec.Undecided, doubt.Reason
		}
	}
	return violations
}
