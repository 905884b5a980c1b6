// Command isolation times lockstep check --isolation, whole command against whole command.
//
//	go run ./internal/testtools/bench/isolation [-only ratio|growth|registers|hard] [-seed 1] [-seeds 3]
//
// LOCKSTEP_ELLE_PORT names a program that runs TiPocket's port of Elle on a list-append
// history. It takes a level and a file, and exits with 0 if the history is valid, or 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/bench/peak"
	"github.com/lockstep/lockstep/isolation"
)

var (
	only      = flag.String("only", "", "run one table: ratio, growth, registers or hard")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 3, "histories in each row of the register tables")
	timeout   = flag.Duration("timeout", 15*time.Second, "stop a command after this long")
	lockstep  = flag.String("lockstep", "", "the command to time; by default it is built")
	write     = flag.Int("write", -1, "write the history of this row to standard output, and do nothing else")
)

const portVariable = "LOCKSTEP_ELLE_PORT"

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *write >= 0 {
		return isolation.WriteEDN(os.Stdout, rows[*write].history(*firstSeed))
	}
	folder, err := os.MkdirTemp("", "lockstep-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if *lockstep == "" {
		*lockstep = filepath.Join(folder, "lockstep.exe")
		if out, err := exec.Command("go", "build", "-o", *lockstep, "github.com/lockstep/lockstep/cmd/lockstep").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	if os.Getenv(portVariable) == "" {
		log.Printf("%s is not set, so there are no ratios", portVariable)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "row\thistory\tlevel\tverdict\ttime\tmemory\tport\t\t\tratio")
	var shortfalls []error
	for i, r := range rows {
		if *only == "" || *only == r.table {
			shortfalls = append(shortfalls, r.run(out, i, filepath.Join(folder, "history.edn")))
		}
	}
	return errors.Join(append(shortfalls, out.Flush())...)
}

// run prints the slowest of a row's seeds, and returns an error if it misses its target.
func (r row) run(out *tabwriter.Writer, index int, file string) error {
	var slowest measurement
	count := *seeds
	if r.config.Lists {
		count = 1
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		if err := generate(index, seed, file); err != nil {
			return err
		}
		m, err := measure(*lockstep, "check", "--isolation", r.level.String(), file)
		if err != nil {
			return err
		}
		if m.verdict != r.verdict {
			return fmt.Errorf("%s at %v, seed %d: %s, want %s", r.name, r.level, seed, m.verdict, r.verdict)
		}
		if m.took > slowest.took {
			slowest = m
		}
	}
	fmt.Fprintf(out, "%d\t%s\t%v\t%v", index, r.name, r.level, slowest)
	defer fmt.Fprintln(out)
	switch port := os.Getenv(portVariable); {
	case r.table == "ratio" && port != "":
		theirs, err := measure(port, r.level.String(), file)
		if err != nil {
			return err
		}
		ratio := theirs.took.Seconds() / slowest.took.Seconds()
		if fmt.Fprintf(out, "\t%v\t%.0f", theirs, ratio); ratio < 25 {
			return fmt.Errorf("%s: only %.0f times as fast as the port", r.name, ratio)
		}
	case slowest.peak > 1e9, !r.config.Lists && slowest.took > 5*time.Second:
		return fmt.Errorf("%s at %v: over 1 GB or 5 s", r.name, r.level)
	}
	return nil
}

// generate uses a process of its own, since a child's peak memory starts from its parent's.
func generate(index int, seed uint64, path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	command := exec.Command(self, "-write", strconv.Itoa(index), "-seed", strconv.FormatUint(seed, 10))
	command.Stdout, command.Stderr = file, os.Stderr
	return errors.Join(command.Run(), file.Close())
}

type measurement struct {
	verdict string
	took    time.Duration
	peak    int64
}

func (m measurement) String() string {
	return fmt.Sprintf("%s\t%.2f s\t%d MB", m.verdict, m.took.Seconds(), m.peak/1e6)
}

func measure(program string, args ...string) (measurement, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	command, start := exec.CommandContext(ctx, program, args...), time.Now()
	out, err := command.CombinedOutput()
	if command.ProcessState == nil {
		return measurement{}, err
	}
	verdict, known := map[int]string{0: "valid", 1: "invalid", 3: "undecided"}[command.ProcessState.ExitCode()]
	if ctx.Err() != nil {
		verdict = "stopped"
	} else if !known {
		return measurement{}, fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return measurement{verdict, time.Since(start), peak.Memory(command.ProcessState)}, nil
}
