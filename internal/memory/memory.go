// Package memory tells a search how much memory there is and how much is in use.
package memory

import (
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
