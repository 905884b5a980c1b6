// Command lockstep checks two-phase commit and deadlock detection: in TLA+, in
// the reference code, and in anybody else's implementation.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

// version is set by make dist.
var version string

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	// After the first signal, a second one kills the process as usual.
	context.AfterFunc(ctx, stop)

	err := newRootCommand().ExecuteContext(ctx)
	if err == nil {
		return int(statusHolds)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "lockstep:", terminal.Lines(err.Error()))
	return int(statusBadInput)
}

// stopSignals has the closing of the terminal too, since the programs that lockstep starts would outlive it.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// To catch it under nohup would undo that.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Show that two-phase commit and deadlock detection are right",
		Long: `lockstep shows that two-phase commit and deadlock detection are right: in a TLA+
spec, in Go code that matches it state for state, and in your own implementation.

Exit status: 0 holds, 1 violation, 2 bad usage or unreadable input, 3 undecided.`,
		Example:       "  lockstep verify\n  lockstep check history.edn",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newCheckCommand(), newCompareCommand(), newDBCommand(), newExplainCommand(), newExploreCommand(), newFuzzCommand(),
		newListCommand(), newProveCommand(), newReplayCommand(), newRunCommand(), newTLCCommand(), newVerifyCommand(),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
