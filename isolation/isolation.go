// Package isolation decides whether a history of transactions satisfies an
// isolation level. The transactions append to and read lists, or write and read
// registers, as in Elle's list-append and rw-register workloads.
//
// A valid verdict means that an order of the transactions, with snapshots where
// the level has them, was found and replayed against the history. An invalid one
// comes with the anomalies that prove it. Anything else is undecided.
//
// [Check] takes a history in memory, and [Read] one in any of Jepsen's forms.
package isolation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/infer"
)

// Status is how a transaction ended. The zero value is Info, so a transaction
// that never finished needs no marking.
type Status uint8

// The statuses, named as Jepsen names them.
const (
	Info = Status(history.Info) // may commit at any time after its call, or never
	OK   = Status(history.OK)   // committed between its call and its return
	Fail = Status(history.Fail) // did not commit
)

func (s Status) String() string { return [...]string{"info", "ok", "fail"}[s] }

// MarshalText returns the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Txn is one transaction of one client. No two transactions that might have
// committed may write the same value to the same key.
type Txn[K, V comparable] struct {
	// Process is the client, which runs one transaction at a time.
	Process int
	// Call and Return are times on any one clock. A transaction precedes another
	// only if its Return is less than the other's Call.
	Call, Return int64
	// CallLine and ReturnLine place the transaction in a file. They may be zero.
	CallLine, ReturnLine int
	Status               Status
	// Ops are in program order. Reads count only if the status is OK.
	Ops []Op[K, V]
}

type opKind uint8

const (
	readNil opKind = iota
	readList
	appendElement
	readValue
	writeValue
)

// Op is one step of a transaction.
type Op[K, V comparable] struct {
	kind  opKind
	key   K
	value V
	list  []V
}

// Append is an append of an element to the list at key.
func Append[K, V comparable](key K, element V) Op[K, V] {
	return Op[K, V]{kind: appendElement, key: key, value: element}
}

// ReadList is a read that returned the list at key.
func ReadList[K, V comparable](key K, list []V) Op[K, V] {
	return Op[K, V]{kind: readList, key: key, list: list}
}

// Write is a write of a value to the register at key.
func Write[K, V comparable](key K, value V) Op[K, V] {
	return Op[K, V]{kind: writeValue, key: key, value: value}
}

// ReadValue is a read that returned a value from the register at key.
func ReadValue[K, V comparable](key K, value V) Op[K, V] {
	return Op[K, V]{kind: readValue, key: key, value: value}
}

// ReadNil is a read that found a key as it was before any write.
func ReadNil[K, V comparable](key K) Op[K, V] { return Op[K, V]{kind: readNil, key: key} }

func (op Op[K, V]) writes() bool { return op.kind == appendElement || op.kind == writeValue }

// Options tune a check. The zero value checks strict serializability.
type Options struct {
	Level Level
	// Brief decides only that level: it names no anomalies and no strongest levels.
	Brief bool
}

// Check judges a history in memory, whose transactions may be in any order. If ctx
// ends, the result is undecided. An error means that txns is not a history.
func Check[K, V comparable](ctx context.Context, txns []Txn[K, V], options Options) (Result, error) {
	h, err := pack(txns)
	if err != nil {
		return Result{}, err
	}
	analysis, stopped := infer.Analyze(ctx, h)
	return judge(ctx, analysis, stopped, options), nil
}

// numbering gives each distinct thing the next number.
type numbering[T comparable] struct {
	numbers map[T]uint32
	things  []T
}

func (n *numbering[T]) number(thing T) uint32 {
	number, known := n.numbers[thing]
	if !known {
		number = uint32(len(n.things))
		n.numbers[thing], n.things = number, append(n.things, thing)
	}
	return number
}

// nilValue is the value of a register that nobody has written.
const nilValue = ^history.Value(0)

func pack[K, V comparable](txns []Txn[K, V]) (*history.History, error) {
	byCall, err := sortByCall(txns)
	if err != nil {
		return nil, err
	}
	keys, values := &numbering[K]{numbers: map[K]uint32{}}, &numbering[V]{numbers: map[V]uint32{}}
	h := &history.History{
		Txns:    make([]history.Txn, 0, len(txns)),
		KeyText: func(key int32) string { return edn(keys.things[key]) },
		ValueText: func(value history.Value) string {
			if value == nilValue {
				return "nil"
			}
			return edn(values.things[value])
		},
	}
	if h.OfLists, err = usesLists(txns); err != nil {
		return nil, err
	}
	var list []uint32
	for _, i := range byCall {
		t := &txns[i]
		h.AddTxn(history.Txn{
			Call: t.Call, Return: t.Return, Process: t.Process, Status: history.Status(t.Status),
			CallLine: int32(t.CallLine), ReturnLine: int32(t.ReturnLine), Index: i,
		})
		for _, op := range t.Ops {
			key := int32(keys.number(op.key))
			if int(key) == h.Keys() {
				h.AddKey(nilValue)
			}
			switch {
			case op.writes():
				h.AddWrite(key, history.Value(values.number(op.value)))
			case t.Status != OK:
			case h.OfLists:
				list = list[:0]
				for _, element := range op.list {
					list = append(list, values.number(element))
				}
				history.AddListRead(h, key, list)
			case op.kind == readNil:
				h.AddRegisterRead(key, nilValue)
			default:
				h.AddRegisterRead(key, history.Value(values.number(op.value)))
			}
		}
	}
	return h, nil
}

// sortByCall returns the indexes of txns in order of call, and checks their times.
func sortByCall[K, V comparable](txns []Txn[K, V]) ([]int32, error) {
	byCall := make([]int32, len(txns))
	for i := range byCall {
		byCall[i] = int32(i)
	}
	slices.SortFunc(byCall, func(a, b int32) int { return cmp.Or(cmp.Compare(txns[a].Call, txns[b].Call), cmp.Compare(a, b)) })
	latest := map[int]int32{}
	for _, i := range byCall {
		t := &txns[i]
		switch before, ok := latest[t.Process]; {
		case t.Status > Fail:
			return nil, fmt.Errorf("transaction %d has no such status as %d", i, uint8(t.Status))
		case t.Status == OK && t.Return < t.Call:
			return nil, fmt.Errorf("transaction %d returns at %d, before its call at %d", i, t.Return, t.Call)
		case ok && t.Call < txns[before].Return:
			return nil, fmt.Errorf("process %d calls transaction %d before its transaction %d has returned", t.Process, i, before)
		case t.Status == OK:
			latest[t.Process] = i
		}
	}
	return byCall, nil
}

func usesLists[K, V comparable](txns []Txn[K, V]) (bool, error) {
	list, register := -1, -1
	for i := range txns {
		for _, op := range txns[i].Ops {
			switch op.kind {
			case readList, appendElement:
				list = i
			case readValue, writeValue:
				register = i
			}
		}
		if list >= 0 && register >= 0 {
			return false, fmt.Errorf("transaction %d uses a list and transaction %d a register: a history must keep to one kind", list, register)
		}
	}
	return list >= 0, nil
}
