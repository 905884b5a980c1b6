package model

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"reflect"
	"unsafe"
)

// layout is what the search needs to know about the memory of a type.
type layout struct {
	// pointerFree values may live where the garbage collector does not look.
	pointerFree bool
	// dense values are equal exactly when their bytes are.
	dense bool
}

func layoutOf(t reflect.Type) layout {
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Uintptr:
		return layout{pointerFree: true, dense: true}
	case kind == reflect.Array:
		return layoutOf(t.Elem())
	case kind == reflect.Struct:
		whole, size := layout{pointerFree: true, dense: true}, uintptr(0)
		for field := range t.Fields() {
			part := layoutOf(field.Type)
			whole.pointerFree = whole.pointerFree && part.pointerFree
			whole.dense = whole.dense && part.dense && field.Name != "_"
			size += field.Type.Size()
		}
		whole.dense = whole.dense && size == t.Size()
		return whole
	default:
		return layout{}
	}
}

// hasher spreads states over the table. States are always compared in full, so
// a collision costs time and nothing else.
type hasher[S comparable] struct {
	byWords bool
	seed    maphash.Seed
}

const wordSize = 8

func newHasher[S comparable]() hasher[S] {
	t := reflect.TypeFor[S]()
	return hasher[S]{byWords: layoutOf(t).dense && t.Size() >= wordSize, seed: maphash.MakeSeed()}
}

func (h *hasher[S]) hash(state *S) uint32 {
	if !h.byWords {
		return uint32(maphash.Comparable(h.seed, *state))
	}
	// The size is a constant in each instance, so this is a few loads and
	// multiplications, several times faster than a call to a general hash.
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(state)), unsafe.Sizeof(*state))
	sum := fold(binary.LittleEndian.Uint64(bytes[len(bytes)-wordSize:]))
	for i := 0; i+wordSize < len(bytes); i += wordSize {
		sum = fold(sum ^ binary.LittleEndian.Uint64(bytes[i:]))
	}
	return uint32(sum * goldenRatio >> 32)
}

const goldenRatio = 0x9e3779b97f4a7c15

func fold(word uint64) uint64 {
	high, low := bits.Mul64(word^0xa0761d6478bd642f, goldenRatio)
	return high ^ low
}
