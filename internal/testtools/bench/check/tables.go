package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/histories"
	"github.com/lockstep/lockstep/linearize"
)

type row struct {
	name   string
	config histories.Config
}

func register(ops, clients int, info float64, stale bool) histories.Config {
	return histories.Config{Workload: "cas-register", Ops: ops, Clients: clients, Size: 5, Info: info, Stale: stale}
}

func smallBalances(c histories.Config) histories.Config {
	c.Opening = 12
	return c
}

func bank(ops int, info float64, stale bool) histories.Config {
	return histories.Config{Workload: "bank", Ops: ops, Clients: 10, Size: 8, Opening: 100, Info: info, Stale: stale}
}

// rows compares the whole command, parsing included, with Porcupine's search alone.
func (b bench) rows(out *tabwriter.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "history (× %g)\tseed\tlockstep check\t\t\tplain Porcupine\t\t\tratio (goal 10)\n", *scale)
	for _, r := range []row{
		{"register, 100,000 operations, 10 clients", register(100_000, 10, 0, false)},
		{"bank, 50,000 operations", bank(50_000, 0, false)},
		{"bank, 2,000 operations, 2% of transfers info", bank(2_000, 0.02, false)},
		{"the same with small balances (no goal)", smallBalances(bank(2_000, 0.02, false))},
		{"bank, 20,000 operations, one stale read", bank(20_000, 0, true)},
		{"register, 5,000 operations, 30 clients", register(5_000, 30, 0, false)},
	} {
		for seed := 1; seed <= *seeds; seed++ {
			ours, err := b.lockstepOn(r.config, seed)
			if err != nil {
				return err
			}
			theirs, err := measure(self, "-porcupine", b.file, "-timeout", timeout.String())
			if err != nil {
				return err
			}
			bound := ""
			if theirs.Verdict == "unknown" {
				bound = "over "
			} else if theirs.Verdict != ours.Verdict {
				return fmt.Errorf("%s, seed %d: %s, but Porcupine says %s", r.name, seed, ours.Verdict, theirs.Verdict)
			}
			fmt.Fprintf(out, "%s\t%d\t%v\t%v\t%s%.1f\n", r.name, seed, ours, theirs, bound, theirs.Took.Seconds()/ours.Took.Seconds())
		}
	}
	return nil
}

// million shows how the whole command's time and memory grow.
func (b bench) million(out *tabwriter.Writer) error {
	fmt.Fprintf(out, "history (× %g)\tseed\t100,000 operations\t\t\t1,000,000 operations\t\t(goal 1000 MB)\tgrowth (goal 15)\n", *scale)
	for _, r := range []row{
		{"register, 1% info", register(0, 10, 0.01, false)},
		{"register, one stale read", register(0, 10, 0, true)},
		{"bank, 1% info", bank(0, 0.02, false)}, // only transfers time out, and they are half
		{"bank, one stale read", bank(0, 0, true)},
	} {
		for seed := 1; seed <= *seeds; seed++ {
			var runs [2]measurement
			for i, ops := range []int{100_000, 1_000_000} {
				var err error
				r.config.Ops = ops
				if runs[i], err = b.lockstepOn(r.config, seed); err != nil {
					return err
				}
			}
			fmt.Fprintf(out, "%s\t%d\t%v\t%v\t%.1f\n", r.name, seed, runs[0], runs[1], runs[1].Took.Seconds()/runs[0].Took.Seconds())
		}
	}
	return nil
}

// public compares the library call, explanations included, with Porcupine, which gives none.
func public(out *tabwriter.Writer) error {
	root := os.Getenv("LOCKSTEP_PUBLIC")
	if root == "" {
		fmt.Fprintln(out, "LOCKSTEP_PUBLIC is not set: skipping the public histories")
		return nil
	}
	folders, err := os.ReadDir(root)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "public histories\tfiles\tHistory.Check\twithout explanations\tplain Porcupine\tratio (goal 1)")
	for _, folder := range folders {
		paths, _ := filepath.Glob(filepath.Join(root, folder.Name(), "*"))
		var took [3]time.Duration
		for _, path := range paths {
			history, err := read(path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for i, options := range []linearize.Options{{}, {Brief: true}, plainPorcupine} {
				took[i] += fastest(func() { history.Check(context.Background(), options) })
			}
		}
		if len(paths) > 0 {
			fmt.Fprintf(out, "%s\t%d\t%.2f ms\t%.2f ms\t%.2f ms\t%.1f\n", folder.Name(), len(paths),
				1e3*took[0].Seconds(), 1e3*took[1].Seconds(), 1e3*took[2].Seconds(), took[2].Seconds()/took[0].Seconds())
		}
	}
	return nil
}

func fastest(work func()) time.Duration {
	best := time.Duration(math.MaxInt64)
	for range 3 {
		start := time.Now()
		work()
		best = min(best, time.Since(start))
	}
	return best
}

// hard times the whole command on histories with bursts of timeouts.
func (b bench) hard(out *tabwriter.Writer) error {
	fmt.Fprintf(out, "history with partitions (× %g)\tvalid\tinvalid\tundecided in 5 s\tmedian\tslowest decided\tmost memory\n", *scale)
	for _, row := range histories.Hard {
		row.Ops = int(float64(row.Ops) * *scale)
		verdicts := map[string]int{}
		var times []time.Duration
		var slowest time.Duration
		var peak int64
		for seed := range uint64(*hardSeeds) {
			row.Seed = *firstSeed + seed
			if err := b.create(row.Write); err != nil {
				return err
			}
			m, err := measure(b.lockstep, "check", "--json", "--timeout", "5s", b.file)
			if err != nil {
				return err
			}
			if m.Verdict == "invalid" && row.Stale == 0 {
				return fmt.Errorf("%s, seed %d: invalid, but it was made valid", row.Name, row.Seed)
			}
			if verdicts[m.Verdict]++; m.Verdict != "unknown" {
				slowest = max(slowest, m.Took)
			}
			times, peak = append(times, m.Took), max(peak, m.peak)
		}
		slices.Sort(times)
		fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%.2f s\t%.2f s\t%d MB\n", row.Name,
			verdicts["valid"], verdicts["invalid"], verdicts["unknown"], times[len(times)/2].Seconds(), slowest.Seconds(), peak/1e6)
	}
	return nil
}
