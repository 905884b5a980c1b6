// Command explore times the whole `lockstep explore` command side by side with
// Spin and TLC, and checks that all of them count the same states. Run it from
// the repository's root, on a quiet machine. It needs spin, gcc and Java.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

// repeats of lockstep, whose runs are short enough for noise to matter. The
// median counts.
const repeats = 3

func main() {
	log.SetFlags(0)
	small := flag.Bool("small", false, "run small configurations, to try the program out")
	only := flag.String("run", "", "run only the rows whose arguments or rival match this `regexp`")
	flag.Parse()
	rows := contests
	if *small {
		rows = smallContests
	}
	if err := compare(rows, *only); err != nil {
		log.Fatal(err)
	}
}

func compare(rows []contest, only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "lockstep-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Windows needs the suffix, and the others don't mind it.
	lockstep := filepath.Join(dir, "lockstep.exe")
	if _, _, err := execute(ctx, ".", "go", "build", "-o", lockstep, "./cmd/lockstep"); err != nil {
		return err
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "lockstep explore\tstates\ttime\tmemory\trival\ttime\tmemory\tratio\tgoal")
	var failures []error
	for _, c := range rows {
		title := fmt.Sprint(c.explore, " against ", c.rival)
		if !wanted.MatchString(title) {
			continue
		}
		log.Print(title)
		ours, theirs, err := c.run(ctx, lockstep, dir)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", title, err))
			continue
		}
		ratio := float64(theirs.time) / float64(ours.time)
		fmt.Fprintf(table, "%s\t%s\t%v\t%v\t%v\t%.1fx\t%s\n",
			c.explore, terminal.Count(ours.states), ours, c.rival, theirs, ratio, c.judge(ratio, ours, theirs))
	}
	return errors.Join(failures...)
}

func (c contest) run(ctx context.Context, lockstep, dir string) (ours, theirs measurement, err error) {
	if dir, err = os.MkdirTemp(dir, ""); err != nil {
		return ours, theirs, err
	}
	if theirs, err = c.rival.search(ctx, dir); err != nil {
		return ours, theirs, err
	}
	runs := make([]measurement, repeats)
	for i := range runs {
		var output []byte
		if output, runs[i], err = execute(ctx, dir, lockstep, c.arguments()...); err != nil {
			return ours, theirs, err
		}
		var result struct{ States int }
		if err := json.Unmarshal(output, &result); err != nil {
			return ours, theirs, err
		}
		if runs[i].states = result.States; result.States != theirs.states {
			return ours, theirs, fmt.Errorf("lockstep counts %d states, and its rival %d", result.States, theirs.states)
		}
	}
	slices.SortFunc(runs, func(a, b measurement) int { return int(a.time - b.time) })
	return runs[repeats/2], theirs, nil
}

func (c contest) judge(ratio float64, ours, theirs measurement) string {
	switch {
	case c.goal == 0:
		return "-"
	case ratio < c.goal:
		return fmt.Sprintf("%gx MISSED", c.goal)
	case theirs.memory != 0 && ours.memory >= theirs.memory:
		return fmt.Sprintf("%gx met, but less memory MISSED", c.goal)
	default:
		return fmt.Sprintf("%gx met", c.goal)
	}
}

// measurement is one search that found no violation.
type measurement struct {
	states int
	time   time.Duration
	// memory is the peak resident size, or 0 if it is not known.
	memory uint64
}

func (m measurement) String() string {
	memory := "-"
	if m.memory != 0 {
		memory = humanize.Bytes(m.memory)
	}
	return fmt.Sprintf("%.2f s\t%s", m.time.Seconds(), memory)
}
