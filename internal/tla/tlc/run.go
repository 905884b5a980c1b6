package tlc

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

const dumpFile = "graph.dot"

// Runner runs the model checker. Locate returns one.
type Runner struct {
	// Workers is the number of threads. With more than the default of one, the
	// depth can differ from run to run.
	Workers int
	// Progress, if set, is given each of TLC's progress lines.
	Progress func(line string)

	java, jar string
}

// Result is a run of TLC. Its Record has no Graph yet: that is made from Dump.
type Result struct {
	Record
	// Trace is TLC's counterexample.
	Trace string
	// Dump is the path of the whole state graph, in TLC's dot format, if the
	// configuration compares graphs. It has DumpedStates states.
	Dump         string
	DumpedStates int
}

// Run checks a configuration, leaving its files in the empty folder dir. A
// violated property is a result; anything else that stops TLC is an error.
func (t Runner) Run(ctx context.Context, c Config, dir string) (Result, error) {
	out, err := t.check(ctx, c, dir)
	if err != nil || c.Compare != Graph {
		return out.Result, err
	}
	whole := out
	if out.stoppedEarly {
		if whole, err = t.check(ctx, c.unchecked(), dir); err != nil {
			return Result{}, err
		}
	}
	out.Dump, out.DumpedStates = filepath.Join(dir, dumpFile), whole.States
	return out.Result, nil
}

func (t Runner) check(ctx context.Context, c Config, dir string) (output, error) {
	if err := c.Sources.CopyTo(dir); err != nil {
		return output{}, err
	}
	workers := max(t.Workers, 1)
	if c.Violates != "" {
		// Only one worker always finds the same violation, after the same states.
		workers = 1
	}
	args := []string{
		"-tool", "-workers", strconv.Itoa(workers), "-fp", "0", "-checkpoint", "0", "-cleanup",
		// -deadlock lets a behaviour end, and -lncheck finishes the graph before liveness can stop the run.
		"-deadlock", "-lncheck", "final", "-config", c.Name + ".cfg",
	}
	if c.Compare == Graph {
		args = append(args, "-dump", "dot,actionlabels", filepath.Join(dir, dumpFile))
	}
	cmd := t.command(ctx, dir, append(args, c.Module)...)
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return output{}, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return output{}, err
	}
	out, readErr := readOutput(pipe, c, t.Progress)
	exit := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return output{}, ctx.Err()
	case readErr != nil:
		return output{}, fmt.Errorf("%s: %w", c.Name, readErr)
	case exit != nil && out.Violated == "":
		return output{}, fmt.Errorf("%s: TLC found no violation, but ended with %w", c.Name, exit)
	}
	out.Stamp, out.Workers = c.Stamp(recordVersion), workers
	return out, nil
}

// command runs TLC in dir.
func (t Runner) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// TLC unpacks its standard modules into the temporary folder, where two runs would collide.
	java := []string{"-Djava.io.tmpdir=" + dir, "-Dfile.encoding=UTF-8", "-XX:+UseParallelGC", "-cp", t.jar, "tlc2.TLC"}
	cmd := exec.CommandContext(ctx, t.java, append(java, args...)...)
	cmd.Dir = dir
	return cmd
}
