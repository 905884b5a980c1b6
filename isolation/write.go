package isolation

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
)

// WriteEDN writes a history as Jepsen does, for `lockstep check` or Elle to read.
// A key or value that is not an integer is written as a string. If a process goes
// on after a transaction of unknown outcome, that transaction ends at the next call.
func WriteEDN[K, V comparable](w io.Writer, txns []Txn[K, V]) error {
	byCall, err := sortByCall(txns)
	if err != nil {
		return err
	}
	type entry struct {
		time    int64
		txn     int32
		returns bool
	}
	entries, latest := make([]entry, 0, 2*len(txns)), map[int]int{}
	for _, i := range byCall {
		t := &txns[i]
		// A process must complete one transaction before it invokes the next.
		if before, ok := latest[t.Process]; ok && entries[before].time >= t.Call {
			entries[before].time, entries[before].returns = t.Call, false
		}
		latest[t.Process] = len(entries) + 1
		entries = append(entries, entry{t.Call, i, false}, entry{max(t.Call, t.Return), i, true})
	}
	// At one time, calls come first, so that line order adds as little as it can to the order of the times.
	slices.SortStableFunc(entries, func(a, b entry) int {
		if a.time != b.time || a.returns == b.returns {
			return cmp.Compare(a.time, b.time)
		}
		if a.returns {
			return 1
		}
		return -1
	})
	out, invoked := bufio.NewWriter(w), make([]bool, len(txns))
	for index, e := range entries {
		t, kind := &txns[e.txn], "invoke"
		if invoked[e.txn] {
			kind = t.Status.String()
		}
		line := fmt.Appendf(out.AvailableBuffer(), "{:index %d, :time %d, :type :%s, :process %d, :f :txn, :value [", index, e.time, kind, t.Process)
		for i, op := range t.Ops {
			if i > 0 {
				line = append(line, ' ')
			}
			line = op.appendEDN(line, invoked[e.txn] && t.Status == OK)
		}
		invoked[e.txn] = true
		if _, err := out.Write(append(line, "]}\n"...)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (op Op[K, V]) appendEDN(line []byte, withResult bool) []byte {
	name := [...]string{readNil: "[:r ", readList: "[:r ", readValue: "[:r ", appendElement: "[:append ", writeValue: "[:w "}[op.kind]
	line = append(append(append(line, name...), edn(op.key)...), ' ')
	switch {
	case op.writes() || withResult && op.kind == readValue:
		line = append(line, edn(op.value)...)
	case withResult && op.kind == readList:
		line = append(line, '[')
		for i, element := range op.list {
			if i > 0 {
				line = append(line, ' ')
			}
			line = append(line, edn(element)...)
		}
		line = append(line, ']')
	default:
		line = append(line, "nil"...)
	}
	return append(line, ']')
}

// edn writes a key or a value.
func edn[T comparable](thing T) string {
	switch value := reflect.ValueOf(thing); {
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		return strconv.FormatUint(value.Uint(), 10)
	default:
		return strconv.Quote(fmt.Sprint(thing))
	}
}
