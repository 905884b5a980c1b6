package process

import "syscall"

// dieWithParent covers the ends of lockstep that run none of its code, such as a
// second Ctrl-C. A program that hangs would never see its input close.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
