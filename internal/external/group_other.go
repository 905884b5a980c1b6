//go:build !unix

package external

import (
	"os"
	"os/exec"
)

func startProcessGroup(*exec.Cmd) {}

// killProcessGroup reaches only the program itself, as there are no process groups.
func killProcessGroup(leader *os.Process) error { return leader.Kill() }
