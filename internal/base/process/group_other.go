//go:build !unix

package process

import (
	"os"
	"os/exec"
)

func leadGroup(*exec.Cmd) {}

// KillGroup reaches only the program itself, as there are no process groups.
func KillGroup(leader *os.Process) error { return leader.Kill() }
