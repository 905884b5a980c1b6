package linearize

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// workload is a model with the words to explain it.
type workload[S, T comparable] struct {
	search.Model[S, T]
	words words[S, T]
	// screen, if set, looks for a failure that needs no search, and words it.
	screen func(ops []search.Op[T], where func(*search.Op[T]) string) (proof []search.Op[T], message string)
	// fallback, if set, words a proof that has too many states to list.
	fallback func(proof search.Proof[S, T], where func(*search.Op[T]) string) string
}

// object is the operations that bear on one another. A history is linearizable if
// each of its objects is.
type object[S, T comparable] struct {
	*workload[S, T]
	name string
	ops  []search.Op[T]
}

// add leaves out what can have no bearing: failures, and reads without a result.
func (o *object[S, T]) add(index int, call, ret int64, status Status, effect Effect, value T) {
	op := search.Op[T]{Call: call, Return: ret, Index: int32(index), Effect: effect, Value: value}
	if status == Info {
		op.Need, op.Return = search.Spare, search.Never
	}
	if status == OK || status == Info && effect != Reads {
		o.ops = append(o.ops, op)
	}
}

// check is a history that is ready to be judged.
type check[S, T comparable] struct {
	objects []object[S, T]
	witness func(index int) Witness
	names   *Names
}

// objectFor returns the object with the given key, which it adds if it is new.
func objectFor[S, T, K comparable](c *check[S, T], places map[K]int, key K, w *workload[S, T]) *object[S, T] {
	place, known := places[key]
	if !known {
		place = len(c.objects)
		places[key], c.objects = place, append(c.objects, object[S, T]{workload: w})
	}
	return &c.objects[place]
}

func (c *check[S, T]) run(ctx context.Context, options Options) Result {
	if options.Names != nil {
		named := *c
		named.names, c = options.Names, &named
	}
	total, judged := 0, false
	for _, o := range c.objects {
		if byCall := func(a, b search.Op[T]) int { return cmp.Compare(a.Call, b.Call) }; !slices.IsSortedFunc(o.ops, byCall) {
			slices.SortStableFunc(o.ops, byCall)
		}
		total += len(o.ops)
		judged = judged || slices.ContainsFunc(o.ops, func(op search.Op[T]) bool { return op.Need == search.Required })
	}
	if !judged {
		return Result{Reason: "nothing to judge: no operation completed as ok"}
	}
	if options.Progress != nil {
		options.Progress.Total.Store(int64(total))
		options.Progress.Done.Store(0)
	}
	guard := search.NewGuard(ctx, options.Memory)
	if err := guard.Err(); err != nil {
		return Result{Reason: err.Error()}
	}
	if options.Engine == Porcupine {
		return c.runPorcupine(guard, options)
	}
	return c.runFast(guard, options, forever)
}

const forever = -1

// runFast gives the objects turns, so that a hard one can't hide a plain failure in another.
func (c *check[S, T]) runFast(guard *search.Guard, options Options, rounds int) Result {
	decisions := make([]*search.Decision[S, T], len(c.objects))
	for round, waiting := 0, true; waiting; round++ {
		waiting = false
		for i := range c.objects {
			if round > 0 && decisions[i] == nil {
				continue
			}
			var result Result
			result, decisions[i] = c.takeTurn(&c.objects[i], decisions[i], guard, options)
			switch {
			case result.Verdict == spec.Invalid || result.Reason != "":
				return result
			case result.Verdict == spec.Undecided && guard.Err() != nil:
				return Result{Reason: guard.Err().Error()}
			case result.Verdict == spec.Undecided && round == rounds:
				return Result{}
			}
			waiting = waiting || result.Verdict == spec.Undecided
		}
	}
	return Result{Verdict: spec.Valid, picture: c}
}

// takeTurn returns a verdict on o, or else the decision to continue next time.
func (c *check[S, T]) takeTurn(o *object[S, T], d *search.Decision[S, T], guard *search.Guard, options Options) (Result, *search.Decision[S, T]) {
	if d == nil {
		// A test that tunes the search wants the search's own verdict.
		shortcuts := options.tuning == search.Tuning{}
		if shortcuts && o.validAsReturned() {
			options.Progress.advance(len(o.ops))
			return Result{Verdict: spec.Valid}, nil
		}
		if shortcuts && o.screen != nil {
			if ops, message := o.screen(o.ops, c.where); message != "" {
				window := search.Window[T]{Ops: ops, FromStart: len(ops) == 1}
				return c.explain(o, search.Proof[S, T]{Window: window, Culprit: len(ops) - 1}, message), nil
			}
		}
		d = search.NewDecision(&o.Model, o.ops, guard, cmp.Or(options.tuning, search.DefaultTuning), options.Progress.advance)
	}
	switch d.Continue() {
	case spec.Valid:
		if !o.Certify(o.ops, d.Order()) {
			return Result{Reason: "the order that was found fails when replayed: the model's Step is not pure, or an Effect is false"}, nil
		}
		return Result{Verdict: spec.Valid}, nil
	case spec.Invalid:
		if options.Brief {
			return unexplained(), nil
		}
		return c.explain(o, d.Proof(), ""), nil
	default:
		return Result{}, d
	}
}

// validAsReturned tries the order of return, which settles most tiny histories
// for less than it costs to set up a search.
func (o *object[S, T]) validAsReturned() bool {
	const tiny = 32
	if len(o.ops) > tiny {
		return false
	}
	order := make([]int32, 0, tiny)
	for i := range o.ops {
		if o.ops[i].Need == search.Required {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(o.ops[a].Return, o.ops[b].Return) })
	return o.Certify(o.ops, order)
}

func (p *Progress) advance(ops int) {
	if p != nil {
		p.Done.Add(int64(ops))
	}
}
