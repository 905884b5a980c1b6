package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

// report prints a benchmark's table a row at a time, so its columns have fixed widths.
type report struct {
	benchmark
	out     io.Writer
	stories bool
}

func (p report) row(name, system, runs, most, steps string, rivals []string, verdict string) {
	fmt.Fprintf(p.out, "%-26s %-10s %7s %7s %5s", name, system, runs, most, steps)
	for i := range p.rivals {
		cell := ""
		if i < len(rivals) {
			cell = rivals[i]
		}
		fmt.Fprintf(p.out, " %9s", cell)
	}
	fmt.Fprintf(p.out, "  %s\n", verdict)
}

func (p report) heading() {
	var names []string
	for _, rival := range p.rivals {
		names = append(names, rival.name)
	}
	p.row("mutant", "system", "runs", "most", "steps", names, "caught by")
}

// mean marks a figure that would be higher if its survivors had been given more runs.
func mean(all outcomes) string {
	text := terminal.Count(int64(math.Round(all.meanRuns())))
	if all.survivals() > 0 {
		return ">" + text
	}
	return text
}

func (p report) result(r result) {
	if r.err != nil {
		p.row(r.name, r.system.name, "", "", "", nil, "ERROR: "+r.err.Error())
		return
	}
	runs, steps, story := "", "", ""
	if len(r.own.kills()) > 0 {
		runs, steps, story = mean(r.own), strconv.Itoa(r.own.shortest().Steps), r.own.shortest().Story
	}
	var rivals []string
	for i, all := range r.rivals {
		cell := mean(all)
		if p.rivals[i].native {
			cell = fmt.Sprintf("%.1fx", all.totalCPU()/r.own.totalCPU())
		}
		rivals = append(rivals, cell)
	}
	p.row(r.name, r.system.name, runs, terminal.Count(r.own.mostRuns()), steps, rivals, verdict(r))
	if p.stories && story != "" {
		fmt.Fprintf(p.out, "\n%s\n", story)
	}
}

func verdict(r result) string {
	rules := strings.Join(r.own.rules(), ", ")
	switch {
	case r.safe && r.passed():
		return "nothing, as it must be"
	case r.safe:
		return "FALSE ALARM: " + rules
	case r.passed():
		return rules
	default:
		return strings.TrimSpace(fmt.Sprintf("SURVIVED %d of %d seeds  %s", r.own.survivals(), len(r.own), rules))
	}
}

// summary ends with the total, and returns the exit status.
func (p report) summary(results []result) (status int) {
	var faults, killed, safe, survived, errors int
	var own outcomes
	rivals := make([]outcomes, len(p.rivals))
	for _, r := range results {
		total, passed := &faults, &killed
		if r.safe {
			total, passed = &safe, &survived
		}
		*total++
		if r.passed() {
			*passed++
		}
		if r.err != nil {
			errors++
		} else if !r.safe {
			own = append(own, r.own...)
			for i := range rivals {
				rivals[i] = append(rivals[i], r.rivals[i]...)
			}
		}
	}
	fmt.Fprintln(p.out)
	p.compare(own, rivals)
	fmt.Fprintf(p.out, "killed %d of %d mutants on each of %d seeds; %d of %d controls survive; %d errors\n",
		killed, faults, p.seeds, survived, safe, errors)
	switch {
	case errors > 0:
		return exitError
	case killed < faults || survived < safe:
		return exitFailed
	}
	return 0
}

func (p report) compare(own outcomes, rivals []outcomes) {
	if len(own) == 0 {
		return
	}
	fmt.Fprintf(p.out, "geometric mean of runs to a kill: %.1f\n", own.meanRuns())
	for i, all := range rivals {
		if p.rivals[i].native {
			p.compareTimes(own, all)
			continue
		}
		fmt.Fprintf(p.out, "  %-9s %7.1f, %5.2f times as many; %d of %d searches were stopped at %s runs\n",
			p.rivals[i].name, all.meanRuns(), all.meanRuns()/own.meanRuns(), all.survivals(), len(all), terminal.Count(p.rivalRuns))
	}
}

func (p report) compareTimes(campaigns, sessions outcomes) {
	fmt.Fprintf(p.out, "  go test   %7.1f, %5.2f times as many; %d of %d sessions found nothing in %v\n",
		sessions.meanRuns(), sessions.meanRuns()/campaigns.meanRuns(), sessions.survivals(), len(sessions), sessionLimit)
	fmt.Fprintf(p.out, "CPU time to a kill, go test against campaign: geometric mean %.0f ms and %.0f ms, %.2f times; in all %.1f s and %.1f s, %.2f times\n",
		1000*sessions.meanCPU(), 1000*campaigns.meanCPU(), sessions.meanCPU()/campaigns.meanCPU(),
		sessions.totalCPU(), campaigns.totalCPU(), sessions.totalCPU()/campaigns.totalCPU())
}
