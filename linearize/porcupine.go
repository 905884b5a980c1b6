package linearize

import (
	"hash/maphash"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// porcupineInput carries its workload, since Porcupine has one model for all partitions.
type porcupineInput[S, T comparable] struct {
	workload *workload[S, T]
	op       *search.Op[T]
}

// runPorcupine takes its verdict from Porcupine alone. An operation of unknown
// outcome returns after all others, and does nothing where it is not allowed.
func (k *checker[S, T]) runPorcupine() Result {
	guard := k.guard
	partitions := make([][]porcupine.Operation, len(k.objects))
	for i, o := range k.objects {
		partitions[i] = make([]porcupine.Operation, len(o.ops))
		for j := range o.ops {
			op := &o.ops[j]
			partitions[i][j] = porcupine.Operation{Input: porcupineInput[S, T]{o.workload, op}, Call: op.Call, Return: op.Return}
		}
	}
	type unstarted struct{}
	valid := porcupine.CheckOperations(porcupine.Model{
		Partition: func([]porcupine.Operation) [][]porcupine.Operation { return partitions },
		Init:      func() any { return unstarted{} },
		Hash:      func(state any) uint64 { return maphash.Comparable(hashSeed, state) },
		Step: func(boxed, input, _ any) (bool, any) {
			if guard.Stopped() {
				return false, nil // refusing every step is the only way to make Porcupine return
			}
			in := input.(porcupineInput[S, T])
			state, _ := boxed.(S)
			if _, first := boxed.(unstarted); first {
				state = in.workload.Init
			}
			if next, allowed := in.workload.Step(state, in.op.Value); allowed {
				return true, next
			}
			return in.op.Need == search.Indeterminate, boxed
		},
	}, nil)
	switch {
	case valid:
		return Result{Verdict: spec.Valid, picture: k.check}
	case guard.Err() != nil:
		return Result{Reason: guard.Err().Error()}
	case k.Brief:
		return unexplained()
	}
	// Porcupine doesn't say why, so our search has a short try at that.
	const rounds = 4
	switch explained := k.runSearch(rounds); {
	case explained.Verdict == spec.Valid:
		return disagreement(spec.Valid, "Porcupine finds it invalid")
	case explained.Verdict == spec.Invalid, explained.Err != nil:
		explained.ConfirmedBy = "" // it was the first judge
		return explained
	}
	return unexplained()
}

var hashSeed = maphash.MakeSeed()

func hashState[S comparable](state any) uint64 { return maphash.Comparable(hashSeed, state.(S)) }
