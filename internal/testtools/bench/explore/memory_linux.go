package main

import (
	"os"
	"syscall"
)

func peakMemory(process *os.ProcessState) uint64 {
	return uint64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
