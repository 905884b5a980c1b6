// Package memory tells a search how much memory there is and how much is in use.
package memory

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Total is the memory of the machine or, if less, of the container.
var Total = sync.OnceValue(func() uint64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 << 30
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return total
})

// Heap is the size of the Go heap, garbage included.
func Heap() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// PutOffFirstCollection lets the heap reach about 64 MB before it is first collected.
// While a file is read nearly all is live, and the early collections take a quarter of the time.
var PutOffFirstCollection = sync.OnceFunc(func() {
	usual := debug.SetGCPercent(1600) // of Go's least heap, 4 MB
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
})
