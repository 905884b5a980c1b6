package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/testtools/bench/peak"
	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

// timeShapes times the checker on each shape at two sizes, as the best of three.
func timeShapes(table io.Writer) error {
	fmt.Fprintln(table, "shape\t3,000\t30,000\tratio (goal 15)")
	for _, shape := range eventtest.Shapes() {
		var best [2]time.Duration
		for i, size := range []int{3000, 30_000} {
			var text strings.Builder
			if err := eventlog.Write(&text, shape.Events(size)); err != nil {
				return err
			}
			best[i] = math.MaxInt64
			for range 3 {
				var checker spec.Checker
				start := time.Now()
				if err := eventlog.ObserveAll(&checker, strings.NewReader(text.String())); err != nil || checker.Verdict() != spec.Valid {
					return fmt.Errorf("%s is %v: %w", shape.Name, checker.Verdict(), err)
				}
				best[i] = min(best[i], time.Since(start))
			}
		}
		fmt.Fprintf(table, "%s\t%.3f s\t%.3f s\t%.1f\n", shape.Name, best[0].Seconds(), best[1].Seconds(), best[1].Seconds()/best[0].Seconds())
	}
	return nil
}

// mergeSkew is the time of 300 events.
const mergeSkew = 300 * time.Microsecond

// timeMerges runs the command on each workload, split by node, with clocks that differ.
func timeMerges(table io.Writer, command string, events int, seed uint64) error {
	fmt.Fprintln(table, "merged logs\tevents\ttime\tpeak bytes an event (goal 200)\tverdict")
	for _, w := range workloads[:2] {
		dir, err := os.MkdirTemp("", "lockstep-merge-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		paths, err := w.writeByNode(dir, events, seed)
		if err != nil {
			return err
		}
		cmd := exec.Command(command, append([]string{"check", "--merge", "--ended", "--skew", mergeSkew.String()}, paths...)...)
		start := time.Now()
		out, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", w.name, err, out)
		}
		_, verdict, _ := strings.Cut(strings.TrimSpace(string(out)), ": ")
		fmt.Fprintf(table, "%s\t%s\t%.2f s\t%d\t%s\n", w.name, terminal.Count(events), time.Since(start).Seconds(),
			peak.Memory(cmd.ProcessState)/int64(events), verdict)
	}
	return nil
}

// writeByNode writes the sound part of the history as one log for each node.
func (w workload) writeByNode(dir string, events int, seed uint64) (paths []string, err error) {
	type log struct {
		out    *bufio.Writer
		offset int64
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_, err := w.write(writer, events, seed)
		writer.CloseWithError(err)
	}()
	logs, r := map[string]log{}, rand.New(rand.NewPCG(seed, 1))
	for lines, now := bufio.NewScanner(reader), int64(0); lines.Scan(); now += int64(time.Microsecond) {
		rest, hasNode := strings.CutPrefix(lines.Text(), `{"node":"`)
		if !hasNode {
			break
		}
		node, _, _ := strings.Cut(rest, `"`)
		if _, known := logs[node]; !known {
			file, err := os.Create(filepath.Join(dir, node+".jsonl"))
			if err != nil {
				return nil, err
			}
			defer file.Close()
			logs[node], paths = log{bufio.NewWriter(file), r.Int64N(int64(mergeSkew))}, append(paths, file.Name())
		}
		fmt.Fprintf(logs[node].out, `{"time":%d,"node":"%s`+"\n", 17e17+now+logs[node].offset, rest)
	}
	for _, log := range logs {
		if err := log.out.Flush(); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
