// Package mirror shows that a Go model and its TLA+ spec are the same machine:
// the explorer's graph, seen through the spec's variables, is TLC's graph.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

// Mirror is the Go side of a TLC configuration.
type Mirror struct {
	// New returns a *model.Model with the configuration's constants. Of its
	// properties, those that the configuration names are checked.
	New func() (model.Explorable, error)
	// Large marks a model that takes more than about a second to compare.
	Large bool
	// Runs stands in place of New if the configuration compares runs.
	Runs catalog.Simulator

	outdatedBy string
}

// Registry holds the mirror of each configuration, by its name.
type Registry map[string]Mirror

// Of returns the mirrors of a catalog. Each makes its model as `lockstep explore` would.
func Of(protocols catalog.Catalog) Registry {
	registry := Registry{}
	for _, m := range protocols.Mirrors() {
		registry[m.Config] = Mirror{Large: m.Large, Runs: m.Runs, New: func() (model.Explorable, error) { return protocols.NewModel(m.Model, m.Settings) }}
	}
	return registry
}

// Report is the outcome for one configuration. It is valid if TLC found what
// the configuration expects, a violation included, and the Go code did too.
type Report struct {
	Config  tlc.Config
	Record  tlc.Record
	Verdict spec.Verdict
	// Compared is how much of the record the Go code was held to.
	Compared tlc.Comparison
	// Problem says on one line why the verdict is not valid, and Detail shows it.
	Problem, Detail string
	// Trace is TLC's counterexample, if TLC was run and found one.
	Trace string
}

// Check holds the Go code to TLC's recorded result, and needs no Java. A missing
// or stale record is undecided. Unless large is set, a Large mirror is not
// explored: only its record is judged, and Compared is tlc.None.
func (r Registry) Check(ctx context.Context, suite specs.Suite, name string, large bool) (Report, error) {
	config, err := tlc.ReadConfig(suite, name)
	if err != nil {
		return Report{}, err
	}
	report := Report{Config: config, Compared: config.Compare}
	if report.Record, err = config.Record(); errors.Is(err, tlc.ErrStale) {
		report.Problem, report.Detail = err.Error(), rerun(name)+" records it\n"
		return report, nil
	} else if err != nil {
		return Report{}, err
	}
	if r[name].Large && !large {
		report.Compared = tlc.None
	}
	return r.judge(ctx, report, nil)
}

// Run runs TLC, records its result if the suite is on disk, and holds the Go
// code to it. The record is TLC's alone, whatever the Go code does.
func (r Registry) Run(ctx context.Context, runner tlc.Runner, suite specs.Suite, name string) (Report, error) {
	config, err := tlc.ReadConfig(suite, name)
	if err != nil {
		return Report{}, err
	}
	dir, err := os.MkdirTemp("", "lockstep-tlc-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(dir)
	if config.Compare == tlc.Runs {
		return r.runSimulated(ctx, runner, config, dir)
	}
	result, err := runner.Run(ctx, config, dir)
	if err != nil {
		return Report{}, err
	}
	var specGraph *graph
	if result.Dump != "" {
		if specGraph, err = build(dumped(ctx, result.Dump)); err != nil {
			return Report{}, fmt.Errorf("%s: %w", name, err)
		}
		if result.Graph = specGraph.summary(); result.Graph.States != result.DumpedStates {
			return Report{}, fmt.Errorf("%s: TLC counted %d states, but its dump has %d", name, result.DumpedStates, result.Graph.States)
		}
	}
	if err := config.Save(result.Record); err != nil {
		return Report{}, err
	}
	return r.judge(ctx, Report{Config: config, Record: result.Record, Compared: config.Compare, Trace: result.Trace}, specGraph)
}

func (r Registry) runSimulated(ctx context.Context, runner tlc.Runner, config tlc.Config, dir string) (Report, error) {
	report := Report{Config: config, Compared: config.Compare}
	mirror, err := r.find(config)
	if err == nil {
		report.Record, err = checkRuns(ctx, runner, config, mirror.Runs, dir)
	}
	return report.with(err)
}

// find returns the mirror of a configuration that needs one.
func (r Registry) find(config tlc.Config) (Mirror, error) {
	mirror, listed := r[config.Name]
	switch {
	case !listed || (config.Compare == tlc.Runs) != (mirror.Runs != nil):
		return Mirror{}, &finding{spec.Undecided, "this build has no Go model for the configuration",
			"add it to the protocol's mirrors in internal/protocols and build again, or declare \"compare: none\"\n"}
	case mirror.outdatedBy != "":
		return Mirror{}, &finding{spec.Undecided, "this lockstep was not built from the checkout's Go code, so it can't compare that",
			mirror.outdatedBy + " differs; " + rerun(config.Name) + " compares the checkout's\n"}
	}
	return mirror, nil
}

// OutdatedBy returns a registry that compares nothing, because a file of the code under
// test is not as it was when this program was built. With no file, it compares as before.
func (r Registry) OutdatedBy(file string) Registry {
	outdated := Registry{}
	for name, mirror := range r {
		mirror.outdatedBy = file
		outdated[name] = mirror
	}
	return outdated
}

func rerun(name string) string { return "`go run ./cmd/lockstep tlc " + name + "`" }

// finding is why a report is not valid.
type finding struct {
	verdict         spec.Verdict
	problem, detail string
}

func (f *finding) Error() string { return f.problem }

// judge fills in the verdict. specGraph is nil if only TLC's record is at hand.
func (r Registry) judge(ctx context.Context, report Report, specGraph *graph) (Report, error) {
	return report.with(r.compare(ctx, report, specGraph))
}

// with returns the report with the verdict of a comparison that ended in err.
func (report Report) with(err error) (Report, error) {
	if found, ok := errors.AsType[*finding](err); ok {
		report.Verdict, report.Problem, report.Detail = found.verdict, found.problem, found.detail
	} else if err != nil {
		return Report{}, fmt.Errorf("%s: %w", report.Config.Name, err)
	} else {
		report.Verdict = spec.Valid
	}
	return report, nil
}
