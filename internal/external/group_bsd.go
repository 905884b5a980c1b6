//go:build unix && !linux

package external

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
