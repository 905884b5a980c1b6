//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(process *os.ProcessState) int64 {
	unit := 1024.0
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return int64(unit * float64(process.SysUsage().(*syscall.Rusage).Maxrss))
}
