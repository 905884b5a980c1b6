//go:build !unix

package external

import (
	"os"
	"os/exec"
)

func startFamily(*exec.Cmd) {}

// killFamily reaches only the program itself, as there are no process groups.
func killFamily(leader *os.Process) error { return leader.Kill() }
