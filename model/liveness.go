package model

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// liveness looks for a fair behaviour that reaches a Whenever state and never an
// Eventually state after it. Such a behaviour ends in a fair component: a strongly
// connected set of states without Eventually, in which it can stay for ever and be fair.
//
// It keeps no edges, which would take several times the memory of the states,
// but asks the model for them again.
type liveness[S comparable] struct {
	*search[S]
	property LeadsTo[S]

	// marks holds unvisited, excluded, or a state's height on the stack of open
	// states.
	marks []uint32
	// fairComponents gives, for each state in a fair component, the id of one member that
	// stands for it. For other states it is 0.
	fairComponents   []stateID
	hasFairComponent bool
	// unsplit are parts of components, still to be split into components again.
	unsplit [][]stateID

	// The stacks of Gabow's path-based algorithm for components.
	open    []stateID
	roots   []uint32
	frames  []frame
	pending []stateID

	out     Successors[S]
	lookups []lookup
	targets []stateID
	visits  int64

	_ [cacheLine]byte
}

// frame is a state on the depth-first path. Its untried successors are
// pending[from:].
type frame struct {
	state      stateID
	mayStutter bool
	from       int
}

const (
	unvisited = 0
	excluded  = math.MaxUint32
)

// checkLiveness judges the properties side by side, and gives a lasso for the
// first that is broken. The search must be complete, and without symmetry.
func (s *search[S]) checkLiveness(ctx context.Context, result *Result) error {
	const bytesPerState = 8
	properties, ids := s.model.Liveness, s.seen.reserved.Load()
	atOnce := min(len(properties), s.options.Workers)
	for atOnce > 1 && s.seen.checkMemory(int64(atOnce)*bytesPerState*ids) != nil {
		atOnce--
	}
	if err := s.seen.checkMemory(bytesPerState * ids); err != nil {
		return err
	}
	checks := make([]*liveness[S], atOnce)
	for i := range checks {
		checks[i] = &liveness[S]{search: s, marks: make([]uint32, ids), fairComponents: make([]stateID, ids)}
	}
	for first := 0; first < len(properties); first += atOnce {
		round := checks[:min(atOnce, len(properties)-first)]
		errs := inParallel(len(round), func(i int) error { return round[i].findFairComponents(ctx, properties[first+i]) })
		for i, l := range round {
			if errs[i] != nil {
				return errs[i]
			}
			if l.hasFairComponent {
				return l.report(ctx, result, first+i)
			}
			result.setVerdict(Liveness, first+i, spec.Valid)
		}
	}
	return nil
}

func (l *liveness[S]) report(ctx context.Context, result *Result, index int) error {
	lasso, err := l.lasso(ctx)
	if err == nil {
		result.setVerdict(Liveness, index, spec.Invalid)
		result.Violation = &Violation{l.property.Name, Liveness, l.model.trace(*lasso)}
	}
	return err
}

// findFairComponents finds all of them, so that the lasso can lead to the nearest.
func (l *liveness[S]) findFairComponents(ctx context.Context, property LeadsTo[S]) error {
	l.property, l.visits = property, 0
	for id, state := range l.all {
		l.marks[id] = unvisited
		if l.property.Eventually(state) {
			l.marks[id] = excluded
		}
	}
	for id, state := range l.all {
		if l.marks[id] == unvisited && l.property.triggeredBy(state) {
			if err := l.splitFrom(ctx, id); err != nil {
				return err
			}
		}
	}
	for len(l.unsplit) > 0 {
		part := pop(&l.unsplit)
		for _, id := range part {
			l.marks[id] = unvisited
		}
		for _, id := range part {
			if err := l.splitFrom(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// splitFrom judges each component of the unvisited states that root leads to.
func (l *liveness[S]) splitFrom(ctx context.Context, root stateID) error {
	for l.pending = append(l.pending, root); len(l.pending) > 0 || len(l.frames) > 0; {
		if len(l.frames) > 0 && len(l.pending) == top(l.frames).from {
			if err := l.leave(ctx); err != nil {
				return err
			}
			continue
		}
		next := pop(&l.pending)
		if l.marks[next] == unvisited {
			if err := l.enter(ctx, next); err != nil {
				return err
			}
		}
		for len(l.roots) > 0 && top(l.roots) > l.marks[next] {
			pop(&l.roots)
		}
	}
	return nil
}

func (l *liveness[S]) enter(ctx context.Context, id stateID) error {
	l.open = append(l.open, id)
	l.marks[id] = uint32(len(l.open))
	l.roots = append(l.roots, l.marks[id])
	changes, targets, err := l.successors(ctx, id)
	l.frames = append(l.frames, frame{id, l.model.mayStutter(changes), len(l.pending)})
	for _, target := range targets {
		if l.marks[target] != excluded {
			l.pending = append(l.pending, target)
		}
	}
	return err
}

func (l *liveness[S]) leave(ctx context.Context) (err error) {
	left := pop(&l.frames)
	if top(l.roots) != l.marks[left.state] {
		return nil
	}
	start := pop(&l.roots) - 1
	component := l.open[start:]
	if len(component) > 1 {
		err = l.judge(ctx, component)
	} else if left.mayStutter {
		l.markFairComponent(component)
	}
	for _, id := range component {
		l.marks[id] = excluded
	}
	l.open = l.open[:start]
	return err
}

// judge decides whether a cycle through every state of a component is fair. If it breaks a
// weak fairness condition, so does every smaller cycle. If it breaks only strong ones, a
// cycle that avoids the states in which those are enabled may still be fair.
func (l *liveness[S]) judge(ctx context.Context, component []stateID) error {
	unmet := slices.Clone(l.model.Fairness)
	for i := 0; i < len(component) && len(unmet) > 0; i++ {
		changes, targets, err := l.successors(ctx, component[i])
		if err != nil {
			return err
		}
		unmet = slices.DeleteFunc(unmet, func(f Fairness) bool {
			// A step from the component ends in it, or in an excluded state.
			return meets(&f, changes, func(i int) bool { return l.marks[targets[i]] != excluded })
		})
	}
	if slices.ContainsFunc(unmet, func(f Fairness) bool { return !f.Strong }) {
		return nil
	}
	rest := slices.Clone(component)
	if len(unmet) > 0 {
		rest = slices.DeleteFunc(rest, func(id stateID) bool {
			changes := l.model.changes(l.seen.states.items[id], &l.out)
			return slices.ContainsFunc(unmet, func(f Fairness) bool { return enables(changes, &f) })
		})
	}
	if len(rest) == len(component) {
		l.markFairComponent(component)
	} else {
		l.unsplit = append(l.unsplit, rest)
	}
	return nil
}

// meets says whether a cycle can satisfy f at a state with these changes: by one
// that stays inside, or, if f is weak, by its being disabled there.
func meets[S comparable](f *Fairness, changes []edge[S], staysInside func(change int) bool) bool {
	enabled := false
	for i := range changes {
		if f.Covers(changes[i].step) {
			if staysInside(i) {
				return true
			}
			enabled = true
		}
	}
	return !enabled && !f.Strong
}

func (l *liveness[S]) markFairComponent(component []stateID) {
	l.hasFairComponent = true
	for _, id := range component {
		l.fairComponents[id] = component[0]
	}
}

// successors lists the steps that change a state, and their targets. The slices are reused
// by the next call. Every long loop calls it, so it also checks the time and memory
// limits.
func (l *liveness[S]) successors(ctx context.Context, id stateID) ([]edge[S], []stateID, error) {
	changes := l.model.changes(l.seen.states.items[id], &l.out)
	l.lookups, l.targets = l.lookups[:0], l.targets[:0]
	for i := range changes {
		l.lookups = append(l.lookups, lookup{edge: uint32(i), hash: l.seen.hash(&changes[i].to)})
	}
	l.seen.lookUpBatch(changes, l.lookups)
	for i, result := range l.lookups {
		if result.id == 0 {
			result.id = l.idOf(&changes[i].to)
		}
		l.targets = append(l.targets, result.id)
	}
	err := ctx.Err()
	if l.visits++; err == nil && l.visits%(blocksPerCheck*blockSize) == 1 {
		l.showProgress(l.property.Name, l.visits)
		err = l.seen.checkMemory(0)
	}
	return changes, l.targets, err
}

func top[T any](stack []T) T { return stack[len(stack)-1] }

func pop[T any](stack *[]T) T {
	item := top(*stack)
	*stack = (*stack)[:len(*stack)-1]
	return item
}
