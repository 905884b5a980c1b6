package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/base/jsonfile"
	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/external"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

type replayFlags struct {
	storyFlags
	system string
	shrink bool
	exec   execFlags
}

func newReplayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Repeat a saved schedule exactly",
		Long: `Repeats a run, prints its story and judges it afresh. FILE (- is standard input)
is a schedule from lockstep fuzz, a counterexample from lockstep explore, or a
file of the corpus of go test -fuzz, whose folder names its system.`,
		Example: "  lockstep replay strawman-validity-1a2b3c4d.json\n  lockstep replay --shrink fuzz/targets/testdata/fuzz/Fuzz2PC/771e938e4458e983",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.replay(cmd, args[0]) },
	}
	flags.add(cmd)
	flags.exec.add(cmd)
	cmd.Flags().StringVar(&flags.system, "system", "", "play the file on this `SYSTEM`, instead of the one that it names")
	cmd.Flags().BoolVar(&flags.shrink, "shrink", false, "shrink a failing run before printing its story")
	return cmd
}

func readSchedule(cmd *cobra.Command, path string) ([]byte, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	data, err := jsonfile.Read(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// unlessStopped does not wait for read after Ctrl-C, because a silent pipe never returns.
func unlessStopped(cmd *cobra.Command, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-cmd.Context().Done():
		fmt.Fprintln(cmd.ErrOrStderr(), "lockstep:", context.Cause(cmd.Context()))
		return nil, statusUndecided
	}
}

func (f *replayFlags) replay(cmd *cobra.Command, path string) error {
	data, err := unlessStopped(cmd, func() ([]byte, error) { return readSchedule(cmd, path) })
	if err != nil {
		return err
	}
	if isExploreSchedule(data) {
		if f.history != "" || f.system != "" || f.shrink || f.exec.Command != "" {
			return errors.New("--history, --system, --shrink and --exec do not apply to a counterexample of the explorer")
		}
		return replayExplored(cmd, path, data, f.json)
	}
	report, err := f.replayFuzzed(cmd, path, data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	system := report.Schedule.System
	title := fmt.Sprintf("%s: %s of %s", terminal.Text(path), stepsText(len(report.Schedule.Steps)), system)
	return f.tell(cmd.OutOrStdout(), title, storyResult{File: path, System: system}, report)
}

func (f *replayFlags) replayFuzzed(cmd *cobra.Command, path string, data []byte) (fuzz.Report, error) {
	saved, err := fuzz.Parse(data)
	if err != nil {
		return fuzz.Report{}, err
	}
	target, err := f.target(cmd, path, saved)
	if err != nil {
		return fuzz.Report{}, err
	}
	report, err := saved.Replay(target)
	if err == nil && f.shrink && report.Verdict == spec.Invalid {
		return fuzz.Shrink(cmd.Context(), target, report.Schedule)
	}
	return report, err
}

func (f *replayFlags) target(cmd *cobra.Command, path string, saved fuzz.Saved) (fuzz.Target, error) {
	isExternal := false
	if saved.Schedule != nil {
		_, isExternal = external.Protocol(saved.Schedule.System)
	}
	switch {
	case f.exec.Command != "" && !isExternal:
		// A program has other workloads, so the same configuration is another run.
		return nil, errors.New("--exec plays only the schedules that lockstep fuzz --exec has saved")
	case f.system != "":
		return f.exec.system(cmd, f.system)
	case saved.Schedule != nil:
		target, err := f.exec.system(cmd, saved.Schedule.System)
		if err != nil && !isExternal {
			return nil, fmt.Errorf("%w\nfor a system of your own, set LOCKSTEP_REPLAY to this file and run its go test target", err)
		}
		return target, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	folder := filepath.Base(filepath.Dir(absolute))
	for _, target := range protocols.All.Systems() {
		if strings.EqualFold(folder, "Fuzz"+strings.ReplaceAll(target.About().Name, "-", "")) {
			return target, nil
		}
	}
	return nil, fmt.Errorf("the folder %q is not named after a system, as Fuzz2PC is: give --system", folder)
}

func stepsText(steps int) string {
	if steps == 1 {
		return "1 scheduled step"
	}
	return terminal.Count(steps) + " scheduled steps"
}
