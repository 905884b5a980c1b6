package linearize

import (
	"slices"

	"github.com/lockstep/lockstep/internal/format/jepsen"
)

// kind is one way to understand a file. The kv workload has two.
type kind struct {
	name  string
	funcs []jepsen.Func
	load  func(source) (runner, error)
}

var (
	registerFuncs = []jepsen.Func{jepsen.Read, jepsen.Write, jepsen.CAS}

	oneRegister    = &kind{"cas-register", registerFuncs, func(s source) (runner, error) { return loadRegisters(s, false) }}
	keyedRegisters = &kind{"kv", registerFuncs, func(s source) (runner, error) { return loadRegisters(s, true) }}
	keyedStrings   = &kind{"kv", []jepsen.Func{jepsen.Get, jepsen.Put, jepsen.Append}, loadStrings}
	multiRegister  = &kind{"multi-register", []jepsen.Func{jepsen.Txn}, loadMultiRegister}
	mutexKind      = &kind{"mutex", []jepsen.Func{jepsen.Acquire, jepsen.Release}, loadMutex}
	bankKind       = &kind{"bank", []jepsen.Func{jepsen.Transfer, jepsen.Read}, loadBank}

	kinds = []*kind{oneRegister, keyedRegisters, keyedStrings, multiRegister, mutexKind, bankKind}
)

// Workloads returns the names that ReadOptions.Workload may have.
func Workloads() []string {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return slices.Compact(names)
}

// kindOf picks among the kinds with the given name, or among all if it is empty.
func (s source) kindOf(name string) (*kind, error) {
	fitting := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return name != "" && k.name != name })
	var seen uint
	narrowedBy := &s.Ops[0]
	for i := range s.Ops {
		op := &s.Ops[i]
		if seen&(1<<op.F) != 0 {
			continue
		}
		seen |= 1 << op.F
		before := len(fitting)
		fitting = slices.DeleteFunc(fitting, func(k *kind) bool { return !slices.Contains(k.funcs, op.F) })
		switch {
		case len(fitting) == 0 && name != "" && (name != "kv" || i == 0):
			return nil, jepsen.Errorf(op.CallLine, "the %s workload has no %s operation", name, op.F)
		case len(fitting) == 0:
			return nil, jepsen.Errorf(op.CallLine, "no workload has both this %s and the %s on line %d", op.F, narrowedBy.F, narrowedBy.CallLine)
		case len(fitting) < before:
			narrowedBy = op
		}
	}
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	return s.kindByValues(slices.Contains(fitting, bankKind))
}

// kindByValues tells apart the kinds that have reads, by the first value that only one allows.
func (s source) kindByValues(onlyReads bool) (*kind, error) {
	var doubtful *jepsen.Op
	for i := range s.Ops {
		op := &s.Ops[i]
		value := s.Argument(op)
		_, rest, isPair := value.Pair()
		switch {
		case s.Key(op).Kind() != jepsen.Nil, op.F == jepsen.Read && isPair && rest.Kind() == jepsen.Nil:
			return keyedRegisters, nil
		case op.F == jepsen.Read && op.Outcome != jepsen.OK:
			continue
		case op.F == jepsen.Read:
			value = s.Result(op)
			_, _, isPair = value.Pair()
		case op.F == jepsen.CAS:
			return casKind(value), nil
		}
		switch {
		case onlyReads && (value.Kind() == jepsen.Map || value.Kind() == jepsen.List && !isPair):
			return bankKind, nil
		case !isPair:
			return oneRegister, nil
		case doubtful == nil:
			doubtful = op
		}
	}
	if doubtful == nil {
		return oneRegister, nil
	}
	choices := "--workload kv if they are [key value], or --workload cas-register if one register holds them"
	if onlyReads {
		choices += ", or --workload bank if they are balances"
	}
	return nil, jepsen.Errorf(doubtful.CallLine, "every value is a pair, which is ambiguous: pass %s", choices)
}

// casKind tells [key [old new]] from [old new].
func casKind(value jepsen.Value) *kind {
	first, second, _ := value.Pair()
	if _, _, nested := second.Pair(); nested && first.Kind() != jepsen.List && first.Kind() != jepsen.Nil {
		return keyedRegisters
	}
	return oneRegister
}
