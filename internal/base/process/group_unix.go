//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// leadGroup puts the program and all that it starts in a process group.
func leadGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

// KillGroup kills the leader of a process group, and all that it has started.
func KillGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
