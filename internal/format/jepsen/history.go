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
	Txn
	Acquire
	Release
	Transfer
)

var funcNames = []string{"read", "write", "cas", "get", "put", "append", "txn", "acquire", "release", "transfer"}

func (f Func) String() string { return funcNames[f] }

// Op is an invocation with its completion.
type Op struct {
	Process              int32 // one that has a name is numbered by first appearance
	Call, Return         int32 // counted in entries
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
	// value that may have lost some digits.
	Unended int

	open    map[Token]pending // by process
	names   map[Token]int32
	entries int32
	// bareRead is the line of the first read that is OK and has no :value, and
	// valuedRead says whether any has one.
	bareRead   int
	valuedRead bool
	latest     stamp // the latest call of all the operations that have returned
}

// pending is an operation that has not returned.
type pending struct {
	op   int
	call stamp
	// after is the latest call of the operations that had returned before this one's.
	after stamp
}

// Key returns the :key of op.
func (h *History) Key(op *Op) Value { return Value{h.Store, op.key} }

// Argument returns the :value of op's invocation.
func (h *History) Argument(op *Op) Value { return Value{h.Store, op.argument} }

// Result returns the :value of op's completion, if that is OK.
func (h *History) Result(op *Op) Value { return Value{h.Store, op.result} }

type field uint8

const (
	fieldProcess field = iota
	fieldType
	fieldF
	fieldKey
	fieldValue
	fields
	fieldTime // is only compared, not kept
)

var fieldNames = []string{"process", "type", "f", "key", "value"}

// entry is one line or map. Its values lie at the end of the store, from start on.
type entry struct {
	line  int
	start int
	at    [fields]uint32 // 0 if absent
	stamp stamp
}

func (h *History) add(e *entry) error {
	for f, at := range e.at[:fieldKey] {
		if at == 0 {
			return fmt.Errorf("the operation has no :%s", fieldNames[f])
		}
	}
	process, kind, name := Value{h.Store, e.at[fieldProcess]}, Value{h.Store, e.at[fieldType]}, Value{h.Store, e.at[fieldF]}
	typ, f := slices.Index(typeNames, kind.Word()), slices.Index(funcNames, name.Word())
	_, numbered := process.Int()
	switch {
	case !numbered && (process.Word() == "nemesis" || f < 0 && typ == int(Info)):
		h.tokens = h.tokens[:e.start]
		return nil
	case typ < 0:
		return fmt.Errorf("unknown type %s: want invoke, ok, fail or info", kind.Brief())
	case f < 0:
		return fmt.Errorf("unknown operation %s: want one of %s", name.Brief(), strings.Join(funcNames, ", "))
	case process.Kind() == Nil:
		return errors.New("the operation's :process is nil")
	}
	h.entries++
	if Type(typ) == Invoke {
		return h.invoke(e, process, Func(f))
	}
	return h.complete(e, process, Func(f), Type(typ))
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
		h.Ops = slices.Grow(h.Ops, len(h.Ops))
	}
	h.open[id] = pending{len(h.Ops), e.stamp, h.latest}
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
	if key := (Value{h.Store, e.at[fieldKey]}); key.Kind() != Nil && !key.Same(h.Key(op)) {
		return fmt.Errorf("the :key is %s, but it was %s when invoked on line %d", key.Brief(), h.Key(op).Brief(), op.CallLine)
	}
	if outcome == OK {
		if err := h.compareTimes(p, e.stamp); err != nil {
			return err
		}
		if reads := f == Read || f == Get; reads && e.at[fieldValue] != 0 {
			h.valuedRead = true
		} else if reads && h.bareRead == 0 {
			h.bareRead = e.line
		}
	}
	result := Value{h.Store, e.at[fieldValue]}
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
