package linearize

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/registers"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// Two contents of a register that no file can write.
const (
	anyValue    = jepsen.Unwritten + iota // the wildcard
	unseenValue                           // stands for each value that nothing looks for
)

// registerOp finds expect in the register, unless it overwrites, and leaves value there.
type registerOp struct {
	effect        Effect
	expect, value jepsen.Token
}

func (op registerOp) effectOf() Effect { return op.effect }

func (op registerOp) summary() []registers.Access {
	return []registers.Access{{Expected: uint32(op.expect), Written: uint32(op.value), Reads: op.effect != Overwrites, Writes: op.effect != Reads}}
}

func stepRegister(state jepsen.Token, op registerOp) (jepsen.Token, bool) {
	return op.value, state == op.expect || op.effect == Overwrites || state == anyValue
}

func registerWorkload(init jepsen.Token, w words[jepsen.Token, registerOp]) *workload[jepsen.Token, registerOp] {
	return &workload[jepsen.Token, registerOp]{
		Init: init, Step: stepRegister, Wildcard: new(anyValue), Simplify: mergeUnseenValues, Observable: observableWrites,
		Heuristic: registerHeuristic(init),
		words:     w,
	}
}

// observableWrites keeps an optional update only if a chain of them can lead from its
// value to one that a Required operation looks for.
func observableWrites(ops []search.Op[registerOp]) []search.Op[registerOp] {
	wanted, leadsTo := map[jepsen.Token]bool{}, map[jepsen.Token][]jepsen.Token{}
	for _, op := range ops {
		if op.Need != search.Required && op.Effect == Updates {
			leadsTo[op.Value.value] = append(leadsTo[op.Value.value], op.Value.expect)
		}
	}
	var queue []jepsen.Token
	for _, op := range ops {
		if op.Need == search.Required && op.Effect != Overwrites {
			queue = append(queue, op.Value.expect)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if value := queue[0]; !wanted[value] {
			wanted[value], queue = true, append(queue, leadsTo[value]...)
		}
	}
	return withoutUnobservable(ops, func(op registerOp) bool { return wanted[op.value] })
}

// mergeUnseenValues makes equal, and so interchangeable, the writes that nothing observes.
func mergeUnseenValues(ops []search.Op[registerOp]) func(jepsen.Token, registerOp) (jepsen.Token, bool) {
	seen := map[jepsen.Token]bool{}
	for i := range ops {
		if ops[i].Effect != Overwrites {
			seen[ops[i].Value.expect] = true
		}
	}
	for i := range ops {
		if !seen[ops[i].Value.value] {
			ops[i].Value.value = unseenValue
		}
	}
	return stepRegister
}

func loadRegisters(s source, hasKeys bool) (runner, error) {
	init, err := s.initDatum()
	if err != nil {
		return nil, err
	}
	w := registerWorkload(init, registerWords{s.Store})
	return loadKeyed(s, w, registerOp.effectOf, func(op *jepsen.Op, value jepsen.Value) (meaning keyed[registerOp], err error) {
		if hasKeys {
			if meaning.key, value, err = s.splitKey(op, value); err != nil {
				return meaning, err
			}
		} else if s.Key(op).Kind() != jepsen.Nil {
			return meaning, errors.New("this operation has a :key, which one register has no use for: --workload kv needs one on every operation")
		}
		meaning.value, err = parseRegisterOp(op.F, value)
		return meaning, err
	})
}

// initDatum returns the first content of a register. A bare word is a string, since
// the shell has eaten its quotes.
func (s source) initDatum() (jepsen.Token, error) {
	init, err := s.initValue()
	if err == nil && init.Kind() == jepsen.Symbol {
		init, err = s.ParseValue(`"` + init.Name() + `"`)
	}
	if err != nil {
		return 0, err
	}
	return init.ID(), nil
}

func parseRegisterOp(f jepsen.Func, value jepsen.Value) (registerOp, error) {
	if f != jepsen.CAS {
		id, err := datum(value)
		if f == jepsen.Read {
			return registerOp{Reads, id, id}, err
		}
		return registerOp{effect: Overwrites, value: id}, err
	}
	from, to, ok := value.Pair()
	if !ok {
		return registerOp{}, errors.New("a cas needs [old new]; found " + value.Brief())
	}
	expect, err := datum(from)
	if err != nil {
		return registerOp{}, err
	}
	id, err := datum(to)
	return registerOp{Updates, expect, id}, err
}

type registerWords struct{ values *jepsen.Store }

func (w registerWords) state(value jepsen.Token) string {
	if value == anyValue {
		return "anything"
	}
	return jepsen.Brief(w.values.Text(value))
}

func (w registerWords) op(op registerOp) string {
	switch op.effect {
	case Reads:
		return "read " + w.state(op.value)
	case Overwrites:
		return "write " + w.state(op.value)
	default:
		return fmt.Sprintf("cas %s to %s", w.state(op.expect), w.state(op.value))
	}
}

func (w registerWords) blame(op registerOp, where string, states []jepsen.Token) string {
	did := "read " + where + " saw"
	if op.effect != Reads {
		did = "cas " + where + " found"
	}
	return fmt.Sprintf("the %s %s, but only %s was possible", did, w.state(op.expect), alternatives(states, w.state))
}
