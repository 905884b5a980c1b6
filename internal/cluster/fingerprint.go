package cluster

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
)

// fingerprint serializes a value and everything reachable from it. It is not a hash:
// values that differ have different fingerprints. It uses reflection so that no field of a
// node can be overlooked, which would merge states and hide behaviours.
func fingerprint[V any](value *V) string {
	w := walker{text: make([]byte, 0, 256)}
	w.walk(reflect.ValueOf(value).Elem())
	return string(w.text)
}

type walker struct {
	text []byte
	// seen numbers the pointers met so far, which captures sharing and cycles.
	seen []pointer
}

type pointer struct {
	address uintptr
	to      reflect.Type
}

func (w *walker) number(n uint64) { w.text = binary.AppendUvarint(w.text, n) }

func (w *walker) flag(set bool) bool {
	w.text = append(w.text, 0)
	if set {
		w.text[len(w.text)-1] = 1
	}
	return set
}

func (w *walker) string(s string) {
	w.number(uint64(len(s)))
	w.text = append(w.text, s...)
}

func (w *walker) walk(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		w.flag(v.Bool())
	case v.CanInt():
		w.number(uint64(v.Int()))
	case v.CanUint():
		w.number(v.Uint())
	case v.CanFloat():
		w.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		w.string(v.String())
	case kind == reflect.Slice || kind == reflect.Array:
		w.number(uint64(v.Len()))
		for i := range v.Len() {
			w.walk(v.Index(i))
		}
	case kind == reflect.Struct:
		for _, field := range exploredFields(v.Type()) {
			w.walk(v.Field(field))
		}
	case kind == reflect.Map:
		w.walkMap(v)
	case kind == reflect.Pointer:
		w.walkPointer(v)
	case kind == reflect.Interface:
		if w.flag(!v.IsNil()) {
			w.string(v.Elem().Type().String())
			w.walk(v.Elem())
		}
	case !v.IsZero():
		panic(fmt.Sprintf("cluster: can't see into a %s; if it holds no state, tag its field `explore:\"-\"`", v.Type()))
	}
}

func (w *walker) walkPointer(v reflect.Value) {
	if !w.flag(!v.IsNil()) {
		return
	}
	p := pointer{v.Pointer(), v.Type()}
	at := slices.Index(w.seen, p)
	w.number(uint64(at + 1))
	if at < 0 {
		w.seen = append(w.seen, p)
		w.walk(v.Elem())
	}
}

func (w *walker) walkMap(v reflect.Value) {
	type entry struct {
		order      []byte
		key, value reflect.Value
	}
	entries := make([]entry, 0, v.Len())
	for iterator := v.MapRange(); iterator.Next(); {
		key, alone := iterator.Key(), walker{seen: slices.Clip(w.seen)}
		alone.walk(key)
		entries = append(entries, entry{alone.text, key, iterator.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	w.number(uint64(len(entries)))
	for _, e := range entries {
		w.walk(e.key)
		w.walk(e.value)
	}
}

// fieldCache maps a struct type to its exploredFields.
var fieldCache sync.Map

func exploredFields(t reflect.Type) []int {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if t.Field(i).Tag.Get("explore") != "-" {
			fields = append(fields, i)
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
