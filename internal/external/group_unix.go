//go:build unix

package external

import (
	"os"
	"os/exec"
	"syscall"
)

// startProcessGroup puts the program and all that it starts in a process group.
func startProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killProcessGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
