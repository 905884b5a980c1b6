package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// limitFlags are --timeout and --memory. Zero means that a flag was not given.
type limitFlags struct {
	timeout    time.Duration
	memory     uint64
	memoryText string
}

// add takes the default limit's share of the machine's memory, in words.
func (f *limitFlags) add(cmd *cobra.Command, share string) {
	cmd.Flags().StringVar(&f.memoryText, "memory", "", "give up beyond this `SIZE`, such as 8GB (default "+share+" of the machine's)")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "give up after this `TIME`, such as 90s or 10m")
}

func (f *limitFlags) parse() (err error) {
	if f.timeout < 0 {
		return fmt.Errorf("--timeout is %v: want a time such as 90s", f.timeout)
	}
	if f.memoryText == "" {
		return nil
	}
	// Less is a unit left out, as in --memory 8.
	if f.memory, err = humanize.ParseBytes(f.memoryText); err != nil || f.memory < humanize.MByte {
		return fmt.Errorf("--memory is %q: want a size of 1MB or more, such as 8GB", f.memoryText)
	}
	return nil
}

// start sets the clock running.
func (f *limitFlags) start(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, f.timeout)
}
