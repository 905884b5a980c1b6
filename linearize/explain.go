package linearize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// words puts a workload's operations and states into English.
type words[S, T any] interface {
	op(T) string
	state(S) string
	// blame says why op, which is at where, fits none of the states. It may return "".
	blame(op T, where string, states []S) string
}

const (
	fewWitnesses  = 6  // up to here, an explanation also lists what may have taken effect
	mostWitnesses = 12 // beyond this, it lists only the last
)

func unexplained() Result {
	return Result{Verdict: spec.Invalid, Violations: []Violation{{
		Rule: spec.Linearizability, Lines: []int{}, Message: "no order of the operations explains their results"}}}
}

func (k *checker[S, T]) explain(o *object[S, T], proof search.Proof[S, T], message string) Result {
	culprit := &proof.Ops[proof.Culprit]
	if message == "" && proof.States != nil {
		message = o.words.blame(culprit.Value, k.where(culprit), proof.States)
	}
	if message == "" && o.blameWithoutStates != nil {
		message = o.blameWithoutStates(proof, k.where)
	}
	if message == "" {
		message = fmt.Sprintf("%s %s fits in no order of the operations around it", o.words.op(culprit.Value), k.where(culprit))
	}
	message = o.named(message)
	shown := slices.Clone(proof.Ops)
	if len(shown) > fewWitnesses {
		shown = slices.DeleteFunc(shown, func(op search.Op[T]) bool { return op.Need != search.Required })
	}
	if needed := len(shown); needed > mostWitnesses {
		shown = around(shown, culprit.Index, mostWitnesses)
		message += fmt.Sprintf(" (the proof takes %d operations, of which %d are shown)", needed, len(shown))
	}

	result := unexplained()
	result.picture = failure[S, T]{k.check, o, proof}
	v := &result.Violations[0]
	v.Message = message
	for _, op := range shown {
		w := k.witness(int(op.Index))
		w.Text, w.Culprit = o.words.op(op.Value), op.Index == culprit.Index
		v.Witnesses, v.Lines = append(v.Witnesses, w), append(v.Lines, w.CallLine, w.ReturnLine)
	}
	slices.Sort(v.Lines)
	v.Lines = slices.DeleteFunc(slices.Compact(v.Lines), func(line int) bool { return line == 0 })
	return result
}

// around returns the last n of ops, or if they don't include the one with the
// given index, the n from there on.
func around[T any](ops []search.Op[T], index int32, n int) []search.Op[T] {
	place := slices.IndexFunc(ops, func(op search.Op[T]) bool { return op.Index == index })
	start := max(0, min(place, len(ops)-n))
	return ops[start:min(start+n, len(ops))]
}

func (k *checker[S, T]) where(op *search.Op[T]) string {
	if k.Names != nil && k.Names.Operation != nil {
		return k.Names.Operation(int(op.Index))
	}
	w := k.witness(int(op.Index))
	switch {
	case w.ByIndex:
		return fmt.Sprintf("at index %d", w.ReturnIndex)
	case w.ReturnLine == 0:
		return fmt.Sprintf("by process %d at time %d", w.Process, op.Return)
	default:
		return fmt.Sprintf("on line %d", w.ReturnLine)
	}
}

// alternatives writes "1, 3 or 4".
func alternatives[V any](values []V, text func(V) string) string {
	const most = 5
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = text(value)
	}
	slices.SortFunc(texts, byLengthThenText)
	if texts = slices.Compact(texts); len(texts) > most+1 {
		texts = append(texts[:most], fmt.Sprintf("one of %d others", len(texts)-most))
	}
	last := len(texts) - 1
	if last == 0 {
		return texts[0]
	}
	return strings.Join(texts[:last], ", ") + " or " + texts[last]
}

// byLengthThenText puts 9 before 10.
func byLengthThenText(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}
