package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/external"
	"github.com/lockstep/lockstep/internal/protocols"
)

// execFlags put an outside program in the place of the reference code.
type execFlags struct{ external.Options }

func (f *execFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Command, "exec", "", "have the program `CMD` play the nodes of 2pc, cmh or central, over JSON Lines")
	cmd.Flags().DurationVar(&f.Timeout, "exec-timeout", 10*time.Second, "how long the program may take over one answer")
}

// system finds a system by the name that a user or a schedule gives it.
func (f *execFlags) system(cmd *cobra.Command, name string) (fuzz.Target, error) {
	switch protocol, isExternal := external.Protocol(name); {
	case cmd.Flags().Changed("exec"):
		return external.System(cmd.Context(), protocol, f.Options)
	case isExternal:
		return nil, fmt.Errorf("%s is played by a program of your own: give its command with --exec", name)
	default:
		return protocols.All.System(name)
	}
}
