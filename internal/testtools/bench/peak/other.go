//go:build !unix

// Package peak tells a benchmark how much memory a command used.
package peak

import "os"

// peakMemory is not known here.
// Memory returns the peak resident size, in bytes, of a process that has ended, or 0 if the system does not say.
func Memory(*os.ProcessState) int64 { return 0 }
