package linearize

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/registers"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// maxNames is the most accounts in a bank, and the most registers that
// transactions may tie together: each step copies them all.
const maxNames = 10_000

// registerValues holds the ID of each register's value, packed so that it compares with ==.
type registerValues string

func (r registerValues) at(place int) jepsen.Token {
	return jepsen.Token(binary.LittleEndian.Uint32([]byte(r[4*place:][:4])))
}

// access is one read or write of a transaction.
type access struct {
	register int // counted over the file, and once objects are formed, within one
	value    jepsen.Token
	writes   bool
}

// transaction is compared by identity, so equal ones share a pointer.
type transaction struct{ accesses []access }

func stepTransaction(state registerValues, t *transaction) (registerValues, bool) {
	for _, a := range t.accesses {
		switch held := state.at(a.register); {
		case held == a.value:
		case a.writes || held == anyValue:
			value := binary.LittleEndian.AppendUint32(make([]byte, 0, 4), uint32(a.value))
			state = state[:4*a.register] + registerValues(value) + state[4*a.register+4:]
		default:
			return state, false
		}
	}
	return state, true
}

func (t *transaction) effect() Effect {
	switch {
	case !slices.ContainsFunc(t.accesses, func(a access) bool { return a.writes }):
		return Reads
	case !slices.ContainsFunc(t.accesses, func(a access) bool { return !a.writes }):
		return Succeeds
	default:
		return Updates
	}
}

// summary has, for each register, the value that t must find there and the one that it leaves.
func (t *transaction) summary() (summary []registers.Access) {
	for _, a := range t.accesses {
		k := slices.IndexFunc(summary, func(s registers.Access) bool { return int(s.Register) == a.register })
		if k < 0 {
			k, summary = len(summary), append(summary, registers.Access{Register: int32(a.register), Reads: !a.writes, Expected: uint32(a.value)})
		}
		if a.writes {
			summary[k].Writes, summary[k].Written = true, uint32(a.value)
		}
	}
	return summary
}

// registerFile is the registers of a file, in groups that transactions tie together.
type registerFile struct {
	source
	numbers map[[2]jepsen.Token]int // by key, if any, and name
	names   []jepsen.Value
	leader  []int // of each register's group, in a union-find forest
	steps   []jepsen.MicroOp
}

func (f *registerFile) group(register int) int {
	for f.leader[register] != register {
		f.leader[register] = f.leader[f.leader[register]]
		register = f.leader[register]
	}
	return register
}

// number returns the number of the register that a step works on.
func (f *registerFile) number(step jepsen.MicroOp) int {
	name := [2]jepsen.Token{step.Object, step.Key.ID()}
	register, known := f.numbers[name]
	if !known {
		register = len(f.names)
		f.numbers[name], f.names, f.leader = register, append(f.names, step.Key), append(f.leader, register)
	}
	return register
}

// interpret returns what is known of op: all that it did if it is OK, or else its writes.
func (f *registerFile) interpret(op *jepsen.Op) (_ []access, err error) {
	if f.steps, err = f.MicroOps(op, f.steps); err != nil {
		return nil, err
	}
	accesses := make([]access, len(f.steps))
	for i, step := range f.steps {
		if step.F == jepsen.Append {
			return nil, jepsen.Errorf(op.CallLine, "this txn appends to a list, which the multi-register workload has no operation for")
		}
		accesses[i] = access{f.number(step), step.Value.ID(), step.F == jepsen.Write}
	}
	return accesses, nil
}

func loadMultiRegister(s source) (runner, error) {
	f := &registerFile{source: s, numbers: map[[2]jepsen.Token]int{}}
	all := make([][]access, len(s.Ops))
	for i, op := range s.operations() {
		accesses, err := f.interpret(op)
		if err != nil {
			return nil, err
		}
		if op.Outcome != jepsen.Fail {
			all[i] = accesses
		}
		for _, a := range all[i] {
			f.leader[f.group(a.register)] = f.group(accesses[0].register)
		}
	}
	members, places := make([][]jepsen.Value, len(f.names)), make([]int, len(f.names))
	for register, name := range f.names {
		group := f.group(register)
		places[register], members[group] = len(members[group]), append(members[group], name)
	}
	initOf, err := s.Inits(s.init)
	if err != nil {
		return nil, err
	}

	c, objects, shared := newCheck[registerValues, *transaction](s), map[int]int{}, map[string]*transaction{}
	for i, op := range s.operations() {
		accesses := all[i]
		if len(accesses) == 0 {
			continue
		}
		group := f.group(accesses[0].register)
		if len(members[group]) > maxNames {
			return nil, jepsen.Errorf(op.CallLine, "transactions tie this one to more than the limit of %d registers", maxNames)
		}
		o := objectFor(c, objects, group, nil)
		if o.workload == nil {
			o.workload = multiRegisterWorkload(transactionWords{registerWords{s.Store}, members[group]}, initOf)
		}
		for j := range accesses {
			accesses[j].register = places[accesses[j].register]
		}
		t := share(shared, accesses)
		o.add(i, int64(op.Call), int64(op.Return), statusOf(op), t.effect(), t)
	}
	return c.run, nil
}

func share(shared map[string]*transaction, accesses []access) *transaction {
	key := make([]byte, 0, 64)
	for _, a := range accesses {
		register := uint32(a.register) << 1
		if a.writes {
			register++
		}
		key = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(key, register), uint32(a.value))
	}
	t := shared[string(key)]
	if t == nil {
		t = &transaction{accesses}
		shared[string(key)] = t
	}
	return t
}

func multiRegisterWorkload(w transactionWords, initOf func(jepsen.Value) jepsen.Token) *workload[registerValues, *transaction] {
	var init, wildcard []byte
	var initial []uint32
	for _, name := range w.names {
		initial = append(initial, uint32(initOf(name)))
		init = binary.LittleEndian.AppendUint32(init, uint32(initOf(name)))
		wildcard = binary.LittleEndian.AppendUint32(wildcard, uint32(anyValue))
	}
	return &workload[registerValues, *transaction]{
		Init: registerValues(init), Step: stepTransaction, Wildcard: new(registerValues(wildcard)),
		Simplify: mergeUnreadWrites, Pruner: newLostValuePruner, Observable: observableTransactions,
		Heuristic: func(ops []transactionOp, guard *search.Guard) search.Heuristic {
			return registers.Heuristic(ops, (*transaction).summary, initial, guard)
		},
		words: w, precheck: w.findStaleRead,
		prechecked: "no txn read a value that had surely been overwritten",
	}
}

type transactionWords struct {
	values registerWords
	names  []jepsen.Value
}

func (w transactionWords) state(state registerValues) string {
	var parts []string
	for place, name := range w.names {
		if value := state.at(place); value != anyValue {
			parts = append(parts, name.Name()+"="+w.values.state(value))
		}
	}
	return jepsen.Brief("{" + strings.Join(parts, " ") + "}")
}

func (w transactionWords) op(t *transaction) string {
	parts := make([]string, len(t.accesses))
	for i, a := range t.accesses {
		verb := "read "
		if a.writes {
			verb = "write "
		}
		parts[i] = verb + w.names[a.register].Name() + "=" + w.values.state(a.value)
	}
	return jepsen.Brief("txn [" + strings.Join(parts, ", ") + "]")
}

func (w transactionWords) blame(t *transaction, where string, states []registerValues) string {
	for i, a := range t.accesses {
		if a.writes {
			continue
		}
		possible := make([]jepsen.Token, len(states))
		for j, state := range states {
			possible[j] = state.at(a.register)
			for _, earlier := range t.accesses[:i] {
				if earlier.writes && earlier.register == a.register {
					possible[j] = earlier.value
				}
			}
		}
		if !slices.Contains(possible, a.value) && !slices.Contains(possible, anyValue) {
			return fmt.Sprintf("the txn %s saw %s in %s, but only %s was possible",
				where, w.values.state(a.value), w.names[a.register].Brief(), alternatives(possible, w.values.state))
		}
	}
	return fmt.Sprintf("%s %s saw values that the registers never held together", w.op(t), where)
}
