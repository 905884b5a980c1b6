// Command stream times checking a long protocol history against encoding/json
// only decoding it. It also times the hard shapes of waits, and --merge.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/testtools/bench/process"
	"github.com/lockstep/lockstep/spec"
)

func main() {
	events := flag.Int("events", 10_000_000, "the length of each history")
	seed := flag.Uint64("seed", 1, "the seed of the histories")
	keep := flag.Bool("keep", false, "keep the histories, and print their paths")
	rows := flag.String("rows", "stream,shapes,merge", "the tables to make")
	merged := flag.Int("merged", 2_000_000, "the length of each merged run")
	command := flag.String("lockstep", "", "the command that merges (default: build it)")
	flag.Parse()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for name := range strings.SplitSeq(*rows, ",") {
		var err error
		switch name {
		case "stream":
			err = timeStreams(table, *events, *seed, *keep)
		case "shapes":
			err = timeShapes(table)
		case "merge":
			err = withCommand(*command, func(command string) error { return timeMerges(table, command, *merged, *seed) })
		default:
			err = fmt.Errorf("unknown rows %q", name)
		}
		if table.Flush(); err != nil {
			log.Fatal(err)
		}
	}
}

func withCommand(command string, use func(command string) error) error {
	if command != "" {
		return use(command)
	}
	dir, err := os.MkdirTemp("", "lockstep-stream-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command = filepath.Join(dir, "lockstep")
	if err := process.Build(command); err != nil {
		return err
	}
	return use(command)
}

func timeStreams(table io.Writer, events int, seed uint64, keep bool) error {
	fmt.Fprintln(table, "history\tevents\tsize\tencoding/json\tlockstep check\tratio (goal 0.50)\tlive heap")
	for _, w := range workloads {
		row, err := compare(w, events, seed, keep)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		fmt.Fprintln(table, row)
	}
	return nil
}

func compare(w workload, events int, seed uint64, keep bool) (string, error) {
	file, err := os.CreateTemp("", "lockstep-stream-*.jsonl")
	if err != nil {
		return "", err
	}
	if keep {
		fmt.Println(w.name+":", file.Name())
	} else {
		defer os.Remove(file.Name())
	}
	defer file.Close()
	if events, err = w.write(file, events, seed); err != nil {
		return "", err
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	decoding, _, err := measure(func() error { return decode(file.Name()) })
	if err != nil {
		return "", err
	}
	checking, heap, err := measure(func() error { return judge(file.Name(), events) })
	return fmt.Sprintf("%s\t%s\t%s\t%.2f s\t%.2f s\t%.2f\t%s", w.name, terminal.Count(events), humanize.Bytes(uint64(info.Size())),
		decoding.Seconds(), checking.Seconds(), checking.Seconds()/decoding.Seconds(), humanize.Bytes(heap)), err
}

// measure also returns the most that a collection found alive meanwhile.
func measure(work func() error) (elapsed time.Duration, heap uint64, err error) {
	runtime.GC()
	done, start := make(chan error), time.Now()
	go func() { done <- work() }()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(20 * time.Millisecond); ; {
		metrics.Read(sample)
		heap = max(heap, sample[0].Value.Uint64())
		select {
		case err := <-done:
			return time.Since(start), heap, err
		case <-tick:
		}
	}
}

// decode is encoding/json at its best: one typed value, reused, and nothing kept.
func decode(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var event struct {
		Node         string   `json:"node"`
		Event        string   `json:"event"`
		Txn          string   `json:"txn"`
		Vote         string   `json:"vote"`
		Outcome      string   `json:"outcome"`
		Lock         string   `json:"lock"`
		Mode         string   `json:"mode"`
		Participants []string `json:"participants"`
	}
	for decoder := json.NewDecoder(bufio.NewReaderSize(file, 1<<16)); decoder.More(); {
		if err := decoder.Decode(&event); err != nil {
			return err
		}
	}
	return nil
}

// judge is what the command does. The last line contradicts the first
// transaction, so a checker that saved memory by forgetting would fail here.
func judge(path string, events int) error {
	for result := range new(check.Run).Each(context.Background(), []string{path}) {
		if result.Error != "" || result.Counts.Events != events || len(result.Violations) != 1 || result.Violations[0].Rule != spec.ClientOutcome {
			return fmt.Errorf("want only the last line to be at fault, got %+v", result)
		}
	}
	return nil
}
