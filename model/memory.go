package model

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/internal/base/memory"
)

// ErrTooLarge says that a graph does not fit in the memory allowed.
var ErrTooLarge = memory.ErrExceeded

// newGuard returns a search's memory guard. The states lie outside the Go heap and
// grow without being copied, so by default they may take most of the machine.
func newGuard(limit uint64) memory.Guard {
	if limit == 0 {
		limit = memory.Total() / 3 * 2
	}
	return memory.NewGuard(limit)
}

const hugePage = 2 << 20

// region is an array that can grow. Where the system allows, a large one lies
// outside the Go heap: it gets huge pages, grows without a copy, is given back
// at once, and does not put off the collection of a model's garbage.
type region[T comparable] struct {
	items  []T
	mapped []byte
}

func (r *region[T]) grow(length int) error {
	t := reflect.TypeFor[T]()
	size := length * int(t.Size())
	if !canMap || size < hugePage || !layoutOf(t).pointerFree {
		items := make([]T, length)
		copy(items, r.items)
		r.items = items
		return nil
	}
	mapped, err := remap(r.mapped, (size+hugePage-1)/hugePage*hugePage)
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrTooLarge, err)
	}
	items := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(mapped))), length)
	if r.mapped == nil {
		copy(items, r.items)
	}
	r.items, r.mapped = items, mapped
	return nil
}

// offHeap is the memory outside the heap that the first items take up.
func (r *region[T]) offHeap(items int) int64 {
	var item T
	return int64(min(len(r.mapped), items*int(unsafe.Sizeof(item))))
}

func (r *region[T]) free() {
	if r.mapped != nil {
		unmap(r.mapped)
	}
	*r = region[T]{}
}
