package model

import (
	"context"
	"errors"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// Explore visits every reachable state, breadth first, and checks the model's
// properties. A search that runs out of memory, or whose context ends, is
// Undecided. An error means that the model or the options are at fault.
func (m *Model[S]) Explore(ctx context.Context, options Options) (Result, error) {
	result := m.blankResult()
	err := m.explore(ctx, options, &result)
	reason, limited := limitReached(ctx, err)
	switch {
	case err != nil && !limited:
		return Result{}, err
	case result.Violation != nil:
		result.Verdict = spec.Invalid
	case limited:
		result.Reason = reason
	default:
		result.Reason = unmetSometimes(result.Properties)
		if result.Reason == "" {
			result.Verdict = spec.Valid
		}
	}
	return result, nil
}

func (m *Model[S]) explore(ctx context.Context, options Options, result *Result) (err error) {
	defer catchPanic(&err)
	if err := m.validate(options); err != nil {
		return err
	}
	s := newSearch(m, options)
	defer s.seen.free()
	stopped := s.run(ctx)
	if err := s.report(result, stopped == nil); err != nil {
		return err
	}
	if result.Complete && options.Symmetry {
		if err := s.auditSymmetry(); err != nil {
			return err
		}
	}
	if !result.Complete || options.SafetyOnly || len(m.Liveness) == 0 {
		return stopped
	}
	if options.Symmetry {
		s.seen.free()
		options.Symmetry = false
		s = newSearch(m.graphOnly(), options)
		defer s.seen.free()
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return s.checkLiveness(ctx, result)
}

// graphOnly is the model without the properties that a search checks as it goes.
func (m *Model[S]) graphOnly() *Model[S] {
	bare := *m
	bare.Invariants, bare.StepInvariants, bare.Sometimes = nil, nil, nil
	return &bare
}

// limitReached tells the errors that only cut a search short from real ones.
func limitReached(ctx context.Context, err error) (reason string, limited bool) {
	switch {
	case errors.Is(err, ErrTooLarge):
		return err.Error(), true
	case ctx.Err() == nil || !errors.Is(err, ctx.Err()):
		return "", false
	case errors.Is(err, context.DeadlineExceeded):
		return "out of time", true
	default:
		return "interrupted", true
	}
}

func unmetSometimes(properties []PropertyVerdict) string {
	var names []string
	for _, p := range properties {
		if p.Kind == Sometimes && p.Verdict != spec.Valid {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "no state meets " + strings.Join(names, ", ") + ", so a pass could be vacuous"
}
