package model

import (
	"hash/maphash"
	"math/bits"
	"reflect"
	"runtime"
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

const (
	wordSize = 8
	// unalignedLoads says that a word can be read wherever a state happens to lie.
	unalignedLoads = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
)

func newHasher[S comparable]() hasher[S] {
	t := reflect.TypeFor[S]()
	return hasher[S]{byWords: layoutOf(t).dense && t.Size()%wordSize == 0 && unalignedLoads, seed: maphash.MakeSeed()}
}

func (h *hasher[S]) hash(state *S) uint32 {
	if h.byWords {
		return hashWords(unsafe.Pointer(state), unsafe.Sizeof(*state))
	}
	return uint32(maphash.Comparable(h.seed, *state))
}

// hashAll is hash for a batch, with no call in the loop that most models take.
func (h *hasher[S]) hashAll(edges []edge[S], lookups []lookup) {
	if h.byWords {
		for i := range lookups {
			state := &edges[lookups[i].edge].to
			lookups[i].hash = hashWords(unsafe.Pointer(state), unsafe.Sizeof(*state))
		}
		return
	}
	for i := range lookups {
		lookups[i].hash = h.hash(&edges[lookups[i].edge].to)
	}
}

// equal is ==, which for a small struct would branch at each field.
func (h *hasher[S]) equal(a, b *S) bool {
	if unsafe.Sizeof(*a) == wordSize && h.byWords {
		return *(*uint64)(unsafe.Pointer(a)) == *(*uint64)(unsafe.Pointer(b))
	}
	return *a == *b
}

// hashWords is inlined with a constant size, which makes it several times faster
// than a call to a general hash.
func hashWords(words unsafe.Pointer, size uintptr) uint32 {
	var sum uint64
	for i := uintptr(0); i < size; i += wordSize {
		high, low := bits.Mul64(sum^*(*uint64)(unsafe.Add(words, i))^0xa0761d6478bd642f, goldenRatio)
		sum = high ^ low
	}
	return uint32(sum * goldenRatio >> 32)
}

const goldenRatio = 0x9e3779b97f4a7c15
