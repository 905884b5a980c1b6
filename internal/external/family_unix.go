//go:build unix

package external

import (
	"os"
	"os/exec"
	"syscall"
)

// startFamily puts the program and all that it starts in a process group.
func startFamily(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killFamily(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
