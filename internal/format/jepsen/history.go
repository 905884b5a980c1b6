// Package jepsen reads client histories in the forms that Jepsen and its
// imitators write, and pairs each invocation with its completion.
package jepsen

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on a file, far above what a real history needs.
const (
	MaxEntry = 16 << 20 // bytes in one line of a log, or in one map
	MaxDepth = 200      // collections inside one another
)

// Forms lists the files that Parse reads, for a message about a file that is none of them.
const Forms = "a client history is Jepsen's history.edn, history.txt or jepsen.log, or JSON with process, type, f and value"

// Error is a fault in a file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Errorf returns an *Error.
func Errorf[L int | int32](line L, format string, args ...any) error {
	return &Error{int(line), fmt.Sprintf(format, args...)}
}

// Type is an entry's :type.
type Type uint8

// The types.
const (
	Info Type = iota
	OK
	Fail
	Invoke
)

var typeNames = []string{"info", "ok", "fail", "invoke"}

// Func is an entry's :f.
type Func uint8

// The functions of all the workloads.
const (
	Read Func = iota
	Write
	CAS
	Get
	Put
	Append
	// Txn is also the function of any operation whose value is a list of micro-operations
	// such as [:r k v], whatever its :f says and even if it has none.
	Txn
	Acquire
	Release
	Transfer
)

var funcNames = []string{"read", "write", "cas", "get", "put", "append", "txn", "acquire", "release", "transfer"}

func (f Func) String() string { return funcNames[f] }

// IsRead reports whether f only returns a value.
func (f Func) IsRead() bool { return f == Read || f == Get }

// Op is an invocation with its completion.
type Op struct {
	Process              int32 // one that has a name is numbered by first appearance
	Call, Return         int32 // positions among the clients' entries, counted from 1
	CallLine, ReturnLine int32 // the latter is 0 if there is no completion
	F                    Func
	Outcome              Type

	key, argument, result uint32
}

// History is the operations of a file, in order of call.
type History struct {
	*Store
	Ops []Op
	// Unended is the number of the last line, if it has no line break and ends in a
	// value that may have lost some characters.
	Unended int
	// OnlyCompletions is set if the file lists finished transactions with no invocations,
	// and so says nothing of real time. Each Op's Call then equals its Return.
	OnlyCompletions bool

	open       map[Token]pending // by process
	names      map[Token]int32
	entries    int32
	oneProcess bool // no entry has a :process
	// bareRead is the line of the first read that is OK and has no :value, and
	// valuedRead says whether any has one.
	bareRead   int
	valuedRead bool
	times      timeLog
	// indexes has the :index of each entry, for as long as all are on one line.
	indexes []int64
}

// pending is an operation that has not returned.
type pending struct {
	op int32
	f  Token // the invocation's :f as it was written
}

// Key returns the :key of op.
func (h *History) Key(op *Op) Value { return Value{h.Store, op.key} }

// Argument returns the :value of op's invocation.
func (h *History) Argument(op *Op) Value { return Value{h.Store, op.argument} }

// Result returns the :value of op's completion, if that is OK.
func (h *History) Result(op *Op) Value { return Value{h.Store, op.result} }

// Indexes returns nil unless the file has all its entries on one line, where only an index
// can tell a reader where they are. It then has the :index of each entry, at an Op's Call or
// Return less one. An entry without an :index has its place in the file, counted from 0.
func (h *History) Indexes() []int64 {
	if !h.onOneLine() {
		return nil
	}
	return h.indexes
}

func (h *History) onOneLine() bool { return h.entries > 1 && len(h.indexes) == int(h.entries) }

// Counts says how the operations of a history ended. One that never completed is Info.
type Counts struct {
	OK   int `json:"ok"`
	Info int `json:"info"`
	Fail int `json:"fail"`
}

// Counts counts the operations by outcome.
func (h *History) Counts() Counts {
	var byOutcome [Invoke]int
	for i := range h.Ops {
		byOutcome[h.Ops[i].Outcome]++
	}
	return Counts{OK: byOutcome[OK], Info: byOutcome[Info], Fail: byOutcome[Fail]}
}

type field uint8

const (
	fieldProcess field = iota
	fieldType
	fieldF
	fieldKey
	fieldValue
	keptFields // the values of the fields before this one go into the store
	fieldTime
	fieldIndex
	fieldMessage
	fieldIgnored
)

var fieldNames = []string{"process", "type", "f", "key", "value"}

// entry is one line or map. Its values lie at the end of the store, from start on.
type entry struct {
	line  int
	start int
	at    [keptFields]uint32 // 0 if absent
	stamp stamp
	index int64
}

func (h *History) field(e *entry, f field) Value { return Value{h.Store, e.at[f]} }

func (h *History) add(e *entry) error {
	// Elle's examples leave out the process when there is only one.
	if e.at[fieldProcess] == 0 && e.at[fieldType] != 0 && (h.oneProcess || h.entries == 0 && h.funcOf(e) == int(Txn)) {
		h.oneProcess, e.at[fieldProcess] = true, uint32(len(h.tokens))
		h.push(h.integer(0))
	} else if h.oneProcess && h.field(e, fieldProcess).Word() != "nemesis" {
		return fmt.Errorf("this operation has a :process, but the one on line %d has none", h.Ops[0].CallLine)
	}
	process, typeName := h.field(e, fieldProcess), h.field(e, fieldType)
	typ, f := slices.Index(typeNames, typeName.Word()), h.funcOf(e)
	_, numbered := process.Int()
	switch {
	case e.at[fieldProcess] == 0 && e.at[fieldType] == 0 && h.entries == 0:
		return errors.New("this is no form of history that lockstep knows: " + Forms + "; a protocol history is JSON Lines with node and event; any other log needs --map")
	case e.at[fieldProcess] == 0:
		return errors.New("the operation has no :process")
	case !numbered && (process.Word() == "nemesis" || f < 0 && typ == int(Info) && !h.completesTxn(e)):
		h.tokens = h.tokens[:e.start]
		return nil
	case e.at[fieldType] == 0:
		return errors.New("the operation has no :type")
	case typ < 0:
		return fmt.Errorf("unknown type %s: want invoke, ok, fail or info", typeName.Brief())
	case Type(typ) != Invoke && f != int(Txn) && h.completesTxn(e):
		f = int(Txn)
	case f < 0 && e.at[fieldF] == 0:
		return errors.New("the operation has no :f")
	case f < 0:
		return fmt.Errorf("unknown operation %s: want one of %s", h.field(e, fieldF).Brief(), strings.Join(funcNames, ", "))
	case process.Kind() == Nil:
		return errors.New("the operation's :process is nil")
	}
	if h.entries == 0 {
		h.OnlyCompletions = Type(typ) != Invoke && Func(f) == Txn
	}
	if h.entries == 0 || len(h.indexes) == int(h.entries) && int(h.Ops[0].CallLine) == e.line {
		h.indexes = append(h.indexes, e.index)
	}
	h.entries++
	h.times.add(e.stamp, Type(typ))
	switch {
	case Type(typ) == Invoke && h.OnlyCompletions:
		return fmt.Errorf("this is an invocation, but the txn on line %d was completed without one", h.Ops[0].CallLine)
	case Type(typ) == Invoke:
		return h.invoke(e, process, Func(f))
	case h.OnlyCompletions:
		if err := h.invoke(e, process, Func(f)); err != nil {
			return err
		}
		e.start = len(h.tokens) // the value is now the argument too, and must stay
	}
	return h.complete(e, process, Func(f), Type(typ))
}

// funcOf returns the entry's Func, or -1.
func (h *History) funcOf(e *entry) int {
	f, value := slices.Index(funcNames, h.field(e, fieldF).Word()), h.field(e, fieldValue)
	if f != int(Txn) && value.Kind() == List && (e.at[fieldF] == 0 || startsWithMicroOp(value)) {
		return int(Txn)
	}
	return f
}

func startsWithMicroOp(list Value) bool {
	for item := range list.Items() {
		verb, _, _, ok := item.Triple()
		return ok && slices.Contains([]string{"r", "w", "append", "read", "write"}, verb.Word())
	}
	return false
}

// completesTxn reports whether e has the :f of a transaction that its process has open.
// A completion need not repeat the value that showed the invocation to be one.
func (h *History) completesTxn(e *entry) bool {
	p, busy := h.open[h.field(e, fieldProcess).ID()]
	return busy && h.Ops[p.op].F == Txn && p.f == h.field(e, fieldF).ID()
}

func (h *History) invoke(e *entry, process Value, f Func) error {
	id := process.ID()
	if p, busy := h.open[id]; busy {
		return fmt.Errorf("process %s invokes again before its %s on line %d has completed", process.Brief(), h.Ops[p.op].F, h.Ops[p.op].CallLine)
	}
	// If its field has another name, every value would be nil, and every history valid.
	if e.at[fieldValue] == 0 && (f == Write || f == Put || f == Append) {
		return fmt.Errorf("the %s has no :value", f)
	}
	number, numbered := process.Int()
	if !numbered {
		if _, known := h.names[id]; !known {
			h.names[id] = int32(len(h.names))
		}
		number = int64(h.names[id])
	}
	if len(h.Ops) == cap(h.Ops) {
		h.Ops = enlarged(h.Ops)
	}
	h.open[id] = pending{int32(len(h.Ops)), h.field(e, fieldF).ID()}
	h.Ops = append(h.Ops, Op{Process: int32(number), Call: h.entries, CallLine: int32(e.line), F: f, key: e.at[fieldKey], argument: e.at[fieldValue]})
	return nil
}

func (h *History) complete(e *entry, process Value, f Func, outcome Type) error {
	id := process.ID()
	p, busy := h.open[id]
	if !busy {
		return fmt.Errorf("process %s completes a %s that it never invoked", process.Brief(), f)
	}
	delete(h.open, id)
	op := &h.Ops[p.op]
	if f != op.F {
		return fmt.Errorf("process %s completes a %s, but on line %d it invoked a %s", process.Brief(), f, op.CallLine, op.F)
	}
	op.Return, op.ReturnLine, op.Outcome = h.entries, int32(e.line), outcome
	if key := h.field(e, fieldKey); key.Kind() != Nil && !key.Same(h.Key(op)) {
		return fmt.Errorf("the :key is %s, but it was %s when invoked on line %d", key.Brief(), h.Key(op).Brief(), op.CallLine)
	}
	if outcome == OK && f.IsRead() {
		if e.at[fieldValue] != 0 {
			h.valuedRead = true
		} else if h.bareRead == 0 {
			h.bareRead = e.line
		}
	}
	result := h.field(e, fieldValue)
	switch {
	case outcome != OK:
	case result.Same(h.Argument(op)):
		op.result = op.argument
	default:
		op.result = result.at
		return nil
	}
	h.tokens = h.tokens[:e.start]
	return nil
}
