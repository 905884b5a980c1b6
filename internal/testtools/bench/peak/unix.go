//go:build unix

// Package peak tells a benchmark how much memory a command used.
package peak

import (
	"os"
	"runtime"
	"syscall"
)

// Memory returns the peak resident size, in bytes, of a process that has ended, or 0 if the system does not say.
func Memory(process *os.ProcessState) int64 {
	unit := 1024.0
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return int64(unit * float64(process.SysUsage().(*syscall.Rusage).Maxrss))
}
