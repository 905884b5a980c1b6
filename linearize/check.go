package linearize

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// locator names an operation's place in a message, such as "on line 3".
type locator[T any] func(*search.Op[T]) string

// workload is a model, with its shortcuts and the words to explain it.
type workload[S, T comparable] struct {
	search.Model[S, T]
	words words[S, T]
	// precheck, if set, looks for a failure that needs no search. The last operation
	// of its proof is the culprit.
	precheck func(ops []search.Op[T], where locator[T]) (proof []search.Op[T], message string)
	// blameWithoutStates, if set, explains a proof that has too many states to list.
	blameWithoutStates func(proof search.Proof[S, T], where locator[T]) string
	// unobservable, if set, returns a test for states of which ops can see nothing, then or later.
	unobservable func(ops []search.Op[T]) func(S) bool
	// prechecked says what holds of a history that passes precheck.
	prechecked string
	// counter, if set, makes a search for a proof that spans too much of the history for a window.
	counter func(ops []search.Op[T], where locator[T], guard *search.Guard) counter
}

// counter goes on for about the given number of steps. If it then has a proof, it explains it and
// cites a few places in ops, the culprit's last.
type counter func(steps int) (cited []int32, message string)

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
		op.Need, op.Return = search.Indeterminate, search.Never
	}
	if status == OK || status == Info && effect != Reads {
		o.ops = append(o.ops, op)
	}
}

// check is a history that is ready to be judged.
type check[S, T comparable] struct {
	objects []object[S, T]
	witness func(index int) Witness
	// observes, if set, says whether an operation with that effect shows anything of
	// the state. A history in which none does could not have failed.
	observes func(Effect) bool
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

// checker is one run of a check.
type checker[S, T comparable] struct {
	*check[S, T]
	Options
	guard *search.Guard
	// confirmsValid is set if the history is small enough for Porcupine to check its order.
	confirmsValid bool
}

func (c *check[S, T]) run(ctx context.Context, options Options) Result {
	total, anyOK, observed := 0, false, c.observes == nil
	for _, o := range c.objects {
		if byCall := func(a, b search.Op[T]) int { return cmp.Compare(a.Call, b.Call) }; !slices.IsSortedFunc(o.ops, byCall) {
			slices.SortStableFunc(o.ops, byCall)
		}
		total += len(o.ops)
		for i := 0; i < len(o.ops) && (!anyOK || !observed); i++ {
			if op := &o.ops[i]; op.Need == search.Required {
				anyOK, observed = true, observed || c.observes(op.Effect)
			}
		}
	}
	if !anyOK {
		return Result{Reason: "nothing to judge: no operation completed as ok"}
	}
	if options.Progress != nil {
		options.Progress.Total.Store(int64(total))
		options.Progress.Done.Store(0)
	}
	k := checker[S, T]{c, options, search.NewGuard(ctx, options.Memory), total <= cmp.Or(options.ConfirmUpTo, defaultConfirmUpTo)}
	var result Result
	switch {
	case k.guard.Err() != nil:
		return Result{Reason: k.guard.Err().Error()}
	case options.Engine == Porcupine:
		result = k.runPorcupine()
	default:
		result = k.runSearch(noRoundLimit)
	}
	if result.Verdict == spec.Valid && !observed {
		return Result{Reason: nothingObserved}
	}
	return result
}

const (
	nothingObserved = "nothing to judge: no read completed as ok, so a lost update would not show"
	noRoundLimit    = -1
)

// runSearch gives the objects turns, so that a hard one can't hide a plain failure in another.
func (k *checker[S, T]) runSearch(rounds int) Result {
	attempts, valid := make([]*attempt[S, T], len(k.objects)), 0
	for round := 0; valid < len(k.objects); round++ {
		for i := range k.objects {
			if round > 0 && attempts[i] == nil {
				continue
			}
			var result Result
			if result, attempts[i] = k.takeTurn(&k.objects[i], attempts[i]); result.Verdict == spec.Valid {
				valid++
			}
			switch {
			case result.Verdict == spec.Invalid || result.Err != nil:
				return result
			case valid < len(k.objects) && k.guard.Stopped():
				return Result{Reason: k.guard.Err().Error(), Findings: k.findings(attempts, valid)}
			case result.Verdict == spec.Undecided && round == rounds:
				return Result{}
			}
		}
	}
	result := Result{Verdict: spec.Valid, picture: k.check}
	if k.confirmsValid {
		result.ConfirmedBy = confirmedByPorcupine
	}
	return result
}

// takeTurn returns a verdict on o, or else the attempt to continue next time.
func (k *checker[S, T]) takeTurn(o *object[S, T], a *attempt[S, T]) (Result, *attempt[S, T]) {
	if a == nil {
		// A test that tunes the search wants the search's own verdict.
		if k.tuning == (search.Tuning{}) {
			if result, decided := k.decideWithoutSearch(o); decided {
				return result, nil
			}
		}
		a = &attempt[S, T]{Decision: search.NewDecision(&o.Model, o.ops, k.guard, cmp.Or(k.tuning, search.DefaultTuning), k.Progress.advance)}
	}
	switch a.Continue() {
	case spec.Valid:
		return k.accept(o, a.Order()), nil
	case spec.Invalid:
		return k.reject(o, a.Proof(!k.Brief), ""), nil
	case spec.Undecided:
	}
	if result, decided := k.tryOtherMeans(o, a); decided {
		return result, nil
	}
	return Result{}, a
}

func (k *checker[S, T]) decideWithoutSearch(o *object[S, T]) (_ Result, decided bool) {
	if order, valid := o.orderOfReturn(); valid {
		k.Progress.advance(len(o.ops))
		return k.accept(o, order), true
	}
	if o.precheck != nil {
		if ops, message := o.precheck(o.ops, k.where); message != "" {
			window := search.Window[T]{Ops: ops, FromStart: len(ops) == 1}
			return k.reject(o, search.Proof[S, T]{Window: window, Culprit: len(ops) - 1}, message), true
		}
	}
	return Result{}, false
}

// accept trusts an order only once it has been checked against the plain model and real time.
func (k *checker[S, T]) accept(o *object[S, T], order []int32) Result {
	if k.confirmsValid && !o.porcupineAcceptsOrder(order) {
		return disagreement(spec.Valid, "Porcupine refuses the order that it found")
	}
	if !o.Replays(o.ops, order) {
		return disagreement(spec.Valid, "the order that it found fails when replayed")
	}
	return Result{Verdict: spec.Valid}
}

// reject has Porcupine check a proof, and explains it.
func (k *checker[S, T]) reject(o *object[S, T], proof search.Proof[S, T], message string) Result {
	second := o.porcupineOnWindow(proof.Window, k.guard)
	if second == spec.Valid {
		return disagreement(spec.Invalid, "Porcupine finds an order for the operations that were to prove it")
	}
	result := unexplained()
	if !k.Brief || message != "" {
		result = k.explain(o, proof, message)
	}
	if second == spec.Invalid {
		result.ConfirmedBy = confirmedByPorcupine
	}
	return result
}

// orderOfReturn tries the order in which the operations returned, which settles most tiny
// histories for less than it costs to set up a search.
func (o *object[S, T]) orderOfReturn() (order []int32, valid bool) {
	const tiny = 32
	if len(o.ops) > tiny {
		return nil, false
	}
	order = make([]int32, 0, len(o.ops))
	for i := range o.ops {
		if o.ops[i].Need == search.Required {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(o.ops[a].Return, o.ops[b].Return) })
	return order, o.Replays(o.ops, order)
}

func (p *Progress) advance(ops int) {
	if p != nil {
		p.Done.Add(int64(ops))
	}
}
