package linearize

import (
	"fmt"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// attempt is the unfinished work on one object.
type attempt[S, T comparable] struct {
	*search.Decision[S, T]
	heuristic search.Heuristic
	counter   counter
	// matched is how many of the search's wasted steps those two have been given too.
	matched int
	// suspect is the operation that the heuristic last failed to fit, counted from 1.
	suspect int32
}

// tryOtherMeans takes over when the search is at a dead end. The other means go through the whole
// history, so they wait until the search has wasted about as much. They then get a turn for each of its turns.
func (k *checker[S, T]) tryOtherMeans(o *object[S, T], a *attempt[S, T]) (_ Result, decided bool) {
	// A test that tunes the search wants them tried too.
	if a.Wasted() < len(o.ops) && k.tuning == (search.Tuning{}) || a.Wasted() == 0 || k.guard.Err() != nil {
		return Result{}, false
	}
	if a.matched == 0 && o.counter != nil {
		a.counter = o.counter(o.ops, k.where, k.guard)
	}
	if a.matched == 0 && o.Heuristic != nil {
		a.heuristic = o.Heuristic(o.ops, k.guard)
	}
	steps := a.Wasted() - a.matched
	a.matched += steps
	if a.counter != nil {
		if cited, message := a.counter(steps); message != "" {
			return k.rejectByCounting(o, a, cited, message), true
		}
	}
	if a.heuristic == nil {
		return Result{}, false
	}
	guess := a.heuristic(steps)
	if guess.Order != nil && o.Replays(o.ops, guess.Order) {
		return k.accept(o, guess.Order), true
	}
	if len(guess.Suspects) == 0 {
		return Result{}, false
	}
	if a.suspect = 1 + guess.Suspects[len(guess.Suspects)-1]; a.Refute(guess.Suspects) {
		return k.reject(o, a.Proof(!k.Brief), ""), true
	}
	return Result{}, false
}

func (k *checker[S, T]) rejectByCounting(o *object[S, T], a *attempt[S, T], cited []int32, message string) Result {
	if a.Refute(cited) {
		return k.reject(o, a.Proof(!k.Brief), "") // a window says more, and Porcupine can check it
	}
	var shown search.Proof[S, T]
	for _, i := range cited {
		shown.Culprit, shown.Ops = len(shown.Ops), append(shown.Ops, o.ops[i])
	}
	result := k.explain(o, shown, message)
	result.picture = nil // the operations cited are not the whole proof
	return result
}

// findings says what is known of a history that was not decided in time.
func (k *checker[S, T]) findings(attempts []*attempt[S, T], decided int) (findings []string) {
	if len(k.objects) > 1 {
		findings = append(findings, fmt.Sprintf("%d of the %d independent parts of the history are valid", decided, len(k.objects)))
	}
	const mostParts = 3
	for i, a := range attempts {
		if a == nil || len(findings) > mostParts {
			continue
		}
		o := &k.objects[i]
		add := func(format string, args ...any) { findings = append(findings, o.named(fmt.Sprintf(format, args...))) }
		if o.prechecked != "" {
			add("%s", o.prechecked)
		}
		stuck := &o.ops[a.StuckAt()]
		add("the search is stuck at the operation %s (%s): those that returned before it have an order", k.where(stuck), o.words.op(stuck.Value))
		if a.suspect != 0 && a.suspect-1 != a.StuckAt() {
			suspect := &o.ops[a.suspect-1]
			add("in the whole history, the hardest to fit is the operation %s (%s)", k.where(suspect), o.words.op(suspect.Value))
		}
	}
	return findings
}

// named starts a message with the object's name, if it has one.
func (o *object[S, T]) named(message string) string {
	if o.name == "" {
		return message
	}
	return o.name + ": " + message
}
