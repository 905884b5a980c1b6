// Package process ends a program together with all that it has started.
package process

import "os/exec"

// StartInGroup makes a command, which has not started yet, the leader of a process
// group. The whole group is killed when the command's context ends.
func StartInGroup(cmd *exec.Cmd) {
	leadGroup(cmd)
	cmd.Cancel = func() error { return KillGroup(cmd.Process) }
}
