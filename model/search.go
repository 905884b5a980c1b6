package model

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep/lockstep/spec"
)

const maxWorkers = 1024

// search is a breadth-first search, one level at a time. It looks for violations only
// between levels, so its result does not depend on how the workers were scheduled.
type search[S comparable] struct {
	model   *Model[S]
	options Options
	seen    *store[S]
	workers []*worker[S]

	// spans lists every state seen, level after level.
	spans []span
	depth int

	states, transitions, expanded atomic.Int64
	showing                       sync.Mutex
}

func newSearch[S comparable](m *Model[S], options Options) *search[S] {
	s := &search[S]{model: m, options: options, seen: newStore[S](options.Memory)}
	if options.Workers == 0 {
		s.options.Workers = runtime.GOMAXPROCS(0)
	}
	s.workers = []*worker[S]{newWorker(s)}
	return s
}

// run searches until no state is new, a level holds a violation, or a limit is met.
func (s *search[S]) run(ctx context.Context) error {
	err := s.workers[0].addFirstStates()
	for {
		start := len(s.spans)
		for _, w := range s.workers {
			s.spans = w.collectAdded(s.spans)
		}
		if len(s.spans) == start {
			return err
		}
		s.depth++
		if err != nil || s.firstFailure().found() {
			return err
		}
		err = s.expand(ctx, s.spans[start:])
	}
}

// expand divides a level among the workers. A small level is done on this goroutine.
func (s *search[S]) expand(ctx context.Context, level []span) error {
	width := s.states.Load() - s.expanded.Load()
	helpers := int(min(int64(s.options.Workers-1), width/blockSize))
	for len(s.workers) <= helpers {
		s.workers = append(s.workers, newWorker(s))
	}
	queue := &queue{spans: level}
	return worstError(inParallel(helpers+1, func(i int) error { return s.workers[i].drain(ctx, queue) }))
}

// inParallel runs jobs that call a model's code, the first on this goroutine.
func inParallel(jobs int, job func(i int) error) []error {
	errs := make([]error, jobs)
	run := func(i int) {
		defer catchPanic(&errs[i])
		errs[i] = job(i)
	}
	var running sync.WaitGroup
	defer running.Wait()
	for i := 1; i < jobs; i++ {
		running.Go(func() { run(i) })
	}
	run(0)
	return errs
}

// worstError picks one of the workers' errors, preferring a panic to a limit.
func worstError(errs []error) (worst error) {
	for _, err := range errs {
		if worst == nil || errors.Is(err, ErrPanicked) {
			worst = err
		}
	}
	return worst
}

// queue deals a level's spans to the workers.
type queue struct {
	spans []span
	dealt atomic.Int64
}

func (q *queue) take() (span, bool) {
	if i := q.dealt.Add(1) - 1; i < int64(len(q.spans)) {
		return q.spans[i], true
	}
	return span{}, false
}

func (q *queue) abandon() { q.dealt.Store(int64(len(q.spans))) }

func (s *search[S]) counts() Counts {
	return Counts{States: s.states.Load(), Transitions: s.transitions.Load(), Depth: s.depth}
}

func (s *search[S]) showProgress(liveness string, expanded int64) {
	if s.options.Progress != nil {
		s.showing.Lock()
		defer s.showing.Unlock()
		s.options.Progress(Progress{s.counts(), expanded, liveness})
	}
}

// all yields every state seen.
func (s *search[S]) all(yield func(stateID, S) bool) {
	for _, span := range s.spans {
		for id := span.first; id < span.end; id++ {
			if !yield(id, s.seen.states.items[id]) {
				return
			}
		}
	}
}

// idOf finds a state that the search has reached.
func (s *search[S]) idOf(state *S) stateID {
	id, _ := s.seen.find(state, s.seen.hash(state))
	if id == 0 {
		panic("Next gave different steps from the same state")
	}
	return id
}

func (s *search[S]) firstFailure() safetyFailure {
	first := noFailure
	for _, w := range s.workers {
		if w.failure.rank < first.rank {
			first = w.failure
		}
	}
	return first
}

// report fills in all that the search itself decides: everything but liveness.
func (s *search[S]) report(r *Result, finished bool) error {
	m, safetyFailure := s.model, s.firstFailure()
	r.Counts = s.counts()
	r.Complete = finished && !safetyFailure.found()
	for i, name := range m.Actions {
		count := ActionCount{Name: name}
		for _, w := range s.workers {
			count.Steps += w.taken[i]
		}
		r.Actions = append(r.Actions, count)
	}
	for i := range m.Sometimes {
		if slices.ContainsFunc(s.workers, func(w *worker[S]) bool { return !slices.Contains(w.unmet, i) }) {
			r.setVerdict(Sometimes, i, spec.Valid)
		}
	}
	if r.Complete {
		for rank := range len(m.Invariants) + len(m.StepInvariants) {
			r.Properties[rank].Verdict = spec.Valid
		}
	}
	if !safetyFailure.found() {
		return nil
	}
	property := &r.Properties[safetyFailure.rank]
	property.Verdict = spec.Invalid
	path, err := s.pathTo(safetyFailure)
	if err == nil {
		r.Violation = &Violation{property.Name, property.Kind, m.trace(path)}
	}
	return err
}
