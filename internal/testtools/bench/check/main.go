// Command check times lockstep check on client histories against plain Porcupine.
//
//	go run ./internal/testtools/bench/check [-scale 0.1] [-seeds 3] [-only rows|public|million|hard]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/bench/peak"
	"github.com/lockstep/lockstep/internal/testtools/bench/process"
	"github.com/lockstep/lockstep/internal/testtools/histories"
	"github.com/lockstep/lockstep/linearize"
)

var (
	scale     = flag.Float64("scale", 1, "multiply the number of operations by this")
	seeds     = flag.Int("seeds", 3, "histories of each kind")
	only      = flag.String("only", "", "run one table: rows, public, million or hard")
	hardSeeds = flag.Int("hard-seeds", 20, "histories of each kind in the hard table")
	firstSeed = flag.Uint64("first-seed", 1001, "the first seed of the hard table")
	timeout   = flag.Duration("timeout", 15*time.Second, "give up on Porcupine after this long")
	oracle    = flag.String("porcupine", "", "time Porcupine on this file, and do nothing else")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *oracle != "" {
		return timePorcupine(*oracle)
	}
	folder, err := os.MkdirTemp("", "lockstep-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	b := bench{lockstep: filepath.Join(folder, "lockstep.exe"), file: filepath.Join(folder, "history.edn")}
	if err := process.Build(b.lockstep); err != nil {
		return err
	}
	var shortfalls []error
	for _, table := range []struct {
		name string
		run  func(*tabwriter.Writer) error
	}{{"rows", b.rows}, {"public", public}, {"million", b.million}, {"hard", b.hard}} {
		if *only == "" || *only == table.name {
			out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			shortfalls = append(shortfalls, table.run(out), out.Flush())
			fmt.Println()
		}
	}
	return errors.Join(shortfalls...)
}

type bench struct{ lockstep, file string }

func (b bench) create(write func(io.Writer) error) error {
	file, err := os.Create(b.file)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func (b bench) write(config histories.Config, seed int) error {
	config.Seed, config.Ops = uint64(seed), int(float64(config.Ops)**scale)
	return b.create(func(w io.Writer) error { return histories.Write(w, config) })
}

// measurement is one run of a program that prints JSON.
type measurement struct {
	Verdict string
	Took    time.Duration
	peak    int64
}

func (m measurement) String() string {
	return fmt.Sprintf("%s\t%.3f s\t%d MB", m.Verdict, m.Took.Seconds(), m.peak/1e6)
}

// measure takes the time of the whole process, unless that reports a time of its own.
func measure(program string, args ...string) (measurement, error) {
	command := exec.Command(program, args...)
	command.Stderr = os.Stderr
	start := time.Now()
	out, runErr := command.Output() // a verdict other than valid has its own exit status
	m := measurement{Took: time.Since(start)}
	if err := json.Unmarshal(out, &m); err != nil {
		return m, errors.Join(runErr, err)
	}
	m.peak = peak.Memory(command.ProcessState)
	return m, nil
}

// lockstepOn measures the whole command, and insists on the verdict that the history was made to have.
func (b bench) lockstepOn(config histories.Config, seed int) (measurement, error) {
	if err := b.write(config, seed); err != nil {
		return measurement{}, err
	}
	m, err := measure(b.lockstep, "check", "--json", "--timeout", "2m", b.file)
	if want := map[bool]string{false: "valid", true: "invalid"}[config.Stale]; err == nil && m.Verdict != want {
		err = fmt.Errorf("%+v, seed %d: %s, want %s", config, seed, m.Verdict, want)
	}
	return m, err
}

var plainPorcupine = linearize.Options{Engine: linearize.Porcupine, Brief: true}

func read(path string) (*linearize.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return linearize.Read(context.Background(), file, linearize.ReadOptions{})
}

// timePorcupine runs in a process of its own, so that its memory can be measured.
func timePorcupine(path string) error {
	history, err := read(path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	start := time.Now()
	result := history.Check(ctx, plainPorcupine)
	return json.NewEncoder(os.Stdout).Encode(measurement{Verdict: result.Verdict.String(), Took: time.Since(start)})
}
