package check

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// This file checks list-append transactions for linearizability. That needs a
// search, but works when an element is appended to a key more than once.

// listID names a prefix of some read. The empty list is 0.
type listID uint32

// unreadList stands for all other lists, since no read can tell them apart.
const unreadList listID = math.MaxUint32

type extension struct {
	list    listID
	element jepsen.Token
}

type listStep struct {
	key     int
	appends bool
	element jepsen.Token // if it appends
	read    listID       // if not
}

type listTxn struct {
	steps []listStep
	text  jepsen.Value
}

// listModel's state is a string that holds each key's listID in four bytes.
type listModel struct {
	keys     map[[2]jepsen.Token]int
	extended map[extension]listID
}

func (m *listModel) step(state string, txn *listTxn, _ linearize.Status) (string, bool) {
	lists := []byte(state)
	for _, step := range txn.steps {
		list := listID(binary.LittleEndian.Uint32(lists[4*step.key:]))
		if !step.appends {
			if list != step.read {
				return state, false
			}
			continue
		}
		longer, wasRead := m.extended[extension{list, step.element}]
		if !wasRead {
			longer = unreadList
		}
		binary.LittleEndian.PutUint32(lists[4*step.key:], uint32(longer))
	}
	return string(lists), true
}

func (m *listModel) newStep(op jepsen.MicroOp) (listStep, error) {
	name := [2]jepsen.Token{op.Object, op.Key.ID()}
	if _, known := m.keys[name]; !known {
		m.keys[name] = len(m.keys)
	}
	step := listStep{key: m.keys[name], appends: op.F == jepsen.Append}
	if step.appends {
		step.element = op.Value.ID()
		return step, nil
	}
	elements, err := op.Value.ElementIDs()
	for _, element := range elements {
		longer := extension{step.read, element}
		if _, known := m.extended[longer]; !known {
			m.extended[longer] = listID(len(m.extended) + 1)
		}
		step.read = m.extended[longer]
	}
	return step, err
}

func checkLists(ctx context.Context, parsed *jepsen.History, options linearize.Options) linearize.Result {
	m := &listModel{keys: map[[2]jepsen.Token]int{}, extended: map[extension]listID{}}
	history := make([]linearize.Op[*listTxn], len(parsed.Ops))
	for i := range parsed.Ops {
		op := &parsed.Ops[i]
		txn := &listTxn{text: parsed.Argument(op)}
		if parsed.Result(op).Kind() != jepsen.Nil {
			txn.text = parsed.Result(op)
		}
		microOps, err := parsed.MicroOps(op, nil)
		if err != nil {
			return linearize.Result{Err: err}
		}
		for _, microOp := range microOps {
			step, err := m.newStep(microOp)
			if err != nil {
				return linearize.Result{Err: err}
			}
			txn.steps = append(txn.steps, step)
		}
		history[i] = linearize.Op[*listTxn]{
			Process: int(op.Process), Call: int64(op.Call), Return: int64(op.Return), CallLine: int(op.CallLine), ReturnLine: int(op.ReturnLine), Value: txn,
			Status: [...]linearize.Status{jepsen.Info: linearize.Info, jepsen.OK: linearize.OK, jepsen.Fail: linearize.Fail}[op.Outcome],
		}
	}
	return linearize.Check(ctx, linearize.Model[string, *listTxn]{
		Init: string(make([]byte, 4*len(m.keys))), Step: m.step,
		Describe:      func(txn *listTxn) string { return "txn " + txn.text.Brief() },
		DescribeState: func(string) string { return "the lists so far" },
	}, history, options)
}

func (r *Run) searchLists(ctx context.Context, parsed *jepsen.History, result *Result) {
	options := linearize.Options{Engine: r.Engine, Memory: int64(min(r.Memory, math.MaxInt64))}
	checked := checkLists(ctx, parsed, options)
	for _, reading := range parsed.OtherReadings() {
		if checked.Verdict == spec.Undecided {
			break
		}
		if other := checkLists(ctx, reading.History, options); other.Verdict == spec.Undecided {
			checked = other
		} else if other.Verdict != checked.Verdict {
			checked = linearize.Result{Reason: reading.Doubt(checked.Verdict, other.Verdict)}
		}
	}
	result.record(ctx, checked)
}
