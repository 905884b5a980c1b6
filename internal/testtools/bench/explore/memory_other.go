//go:build !linux

package main

import "os"

func peakMemory(*os.ProcessState) uint64 { return 0 }
