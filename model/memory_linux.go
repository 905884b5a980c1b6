// The race detector sees no atomic operation outside the Go heap. It would miss
// the order that the table imposes, and report races that are none.

//go:build !race

package model

import "golang.org/x/sys/unix"

const canMap = true

// remap extends a mapping with zeros, or makes one if old is nil.
func remap(old []byte, size int) ([]byte, error) {
	if old != nil {
		return unix.Mremap(old, size, unix.MREMAP_MAYMOVE)
	}
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		// Only advice: a kernel without huge pages refuses it, and is slower.
		_ = unix.Madvise(mapped, unix.MADV_HUGEPAGE)
	}
	return mapped, err
}

// unmap can fail only for memory that remap did not return.
func unmap(mapped []byte) { _ = unix.Munmap(mapped) }
