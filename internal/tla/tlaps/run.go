package tlaps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/process"
)

const programVariable = "TLAPM"

// stretch multiplies the provers' timeouts, which are in wall-clock time, so that a
// slow or busy machine reaches the same verdict.
const stretch = 6

// lessCollection trades memory for time. TLAPS copies the whole context for each
// obligation, and by default spends half of its time in OCaml's garbage collector.
const lessCollection = "OCAMLRUNPARAM=s=2M,o=400"

// Runner runs TLAPS. Locate returns one.
type Runner struct {
	program, version string
	onProved         func()
}

// Locate finds TLAPS at $TLAPM, or else as tlapm on the PATH.
func Locate(ctx context.Context) (Runner, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv(programVariable), "tlapm"))
	if err != nil {
		return Runner{}, fmt.Errorf("TLAPS was not found: %w\ninstall TLAPS 1.5 from https://github.com/tlaplus/tlapm/releases, "+
			"and put tlapm on the PATH or set %s to its path; "+
			"`lockstep prove --recorded` needs neither", err, programVariable)
	}
	// TLAPS runs in a folder of its own.
	if program, err = filepath.Abs(program); err != nil {
		return Runner{}, err
	}
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return Runner{}, fmt.Errorf("%s --version: %w", program, err)
	}
	return Runner{program: program, version: strings.TrimSpace(string(version))}, nil
}

// Prove has TLAPS check every obligation of one module afresh, and records the result
// if the suite is on disk. A failed obligation is a result; a module that TLAPS can't
// read, or a prover that it can't find, is an error.
func (r Runner) Prove(ctx context.Context, p Proof) (Report, error) {
	record := Record{Stamp: p.Stamp(recordVersion), TLAPS: r.version, Verdict: "invalid", Theorems: p.Theorems}
	var detail string
	if record.Problem = p.loophole(); record.Problem == "" {
		out, err := r.check(ctx, p, 0, 0)
		if err = cmp.Or(err, out.missingProver(p.Name)); err != nil {
			return Report{}, err
		}
		record.Obligations, record.Problem, detail = out.obligations(), out.problem(p.Name), out.detail(p.Name)
	}
	if record.Problem == "" {
		record.Verdict = "valid"
	}
	report := p.report(record)
	report.Detail = detail
	return report, p.save(record)
}

// check runs TLAPS on the lines from first to last, or on the whole module if both are 0.
func (r Runner) check(ctx context.Context, p Proof, first, last int) (output, error) {
	// An empty folder has no fingerprints of earlier results.
	dir, err := os.MkdirTemp("", "lockstep-tlaps-")
	if err != nil {
		return output{}, err
	}
	defer os.RemoveAll(dir)
	if err := p.Sources.CopyTo(dir); err != nil {
		return output{}, err
	}
	out := newOutput(r.onProved)
	// TLAPS passes over a step that has no proof, and says so only in its summary.
	for _, options := range [][]string{
		{"--summary"},
		{"--toolbox", strconv.Itoa(first), strconv.Itoa(last), "--cleanfp", "--stretch", strconv.Itoa(stretch)},
	} {
		cmd := exec.CommandContext(ctx, r.program, append(options, p.Name+".tla")...)
		cmd.Dir, cmd.WaitDelay = dir, time.Second/2
		// A setting of the user's comes later, and so wins.
		cmd.Env = append([]string{lessCollection}, cmd.Environ()...)
		process.StartInGroup(cmd)
		pipe, err := cmd.StdoutPipe()
		if err != nil {
			return output{}, err
		}
		cmd.Stderr = cmd.Stdout
		// TLAPS polls its input for commands while the provers run, and takes a whole core if that has ended.
		if _, err := cmd.StdinPipe(); err != nil {
			return output{}, err
		}
		if err := cmd.Start(); err != nil {
			return output{}, err
		}
		out.read(pipe, p.Name)
		// Its exit status is 0 in some versions, and not in others, when an obligation fails.
		exit := cmd.Wait()
		if ctx.Err() != nil {
			return output{}, ctx.Err()
		} else if !out.summarized || exit != nil && len(out.failed) == 0 {
			why := cmp.Or(exit, errors.New("it printed no summary of the module"))
			return output{}, fmt.Errorf("%s: TLAPS failed: %w\n%s", p.Name, why, strings.Join(out.loose, "\n"))
		}
	}
	return out, nil
}
