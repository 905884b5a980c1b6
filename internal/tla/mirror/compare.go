package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

const unfinished = "the explorer did not finish: "

// compare holds TLC's record to what the configuration expects, and the Go code to the
// record. It returns a *finding if either differs.
func (r Registry) compare(ctx context.Context, report Report, specGraph *graph) error {
	config, record := report.Config, report.Record
	if record.Violated != config.Violates {
		return &finding{spec.Invalid, fmt.Sprintf("TLC found %s, but the configuration expects %s",
			violation(record.Violated), violation(config.Violates)), report.Trace}
	}
	if record.Violated == "" && record.States == 0 {
		return &finding{spec.Invalid, "TLC found no state, so it has checked nothing", "the configuration needs a SPECIFICATION whose first state can be met\n"}
	}
	if _, listed := r[config.Name]; listed && config.Compare == tlc.None {
		return errors.New(`it has a Go model, but says "compare: none"`)
	} else if report.Compared == tlc.None {
		return nil
	}
	mirror, err := r.find(config)
	if err != nil {
		return err
	}
	if config.Compare == tlc.Runs {
		return compareRuns(mirror.Runs, report)
	}
	m, err := mirror.model(config)
	if err != nil {
		return err
	}
	searched := compareSearches(ctx, m, config, record)
	if config.Compare != tlc.Graph {
		return searched
	}
	var options model.Options
	if searched != nil {
		// Code that is known to be wrong may have a graph with no end.
		options.Memory = 32<<20 + uint64(record.Graph.States)<<10
	}
	walked := compareGraphs(explored(ctx, m, options), report, specGraph)
	if errors.Is(walked, model.ErrTooLarge) {
		return cmp.Or(searched, error(&finding{spec.Undecided, unfinished + walked.Error(), ""}))
	}
	return cmp.Or(walked, searched)
}

func violation(property string) string {
	if property == "" {
		return "no violation"
	}
	return "a violation of " + property
}

// model returns the model with the properties that the configuration checks.
func (m Mirror) model(config tlc.Config) (model.Explorable, error) {
	whole, err := m.New()
	if err != nil {
		return nil, err
	}
	picker, ok := whole.(interface {
		Only(names []string) (model.Explorable, []string)
	})
	if !ok {
		return nil, fmt.Errorf("its mirror is a %T, not a *model.Model", whole)
	}
	picked, missing := picker.Only(slices.Concat(config.Invariants, config.Properties))
	missing = slices.DeleteFunc(missing, func(name string) bool { return name == "TypeOK" })
	if len(missing) > 0 {
		return nil, &finding{spec.Invalid, "the Go model lacks the property " + strings.Join(missing, ", "),
			"give it one of that name, or move the property to a configuration with \"compare: none\"\n"}
	}
	return picked, nil
}

func compareGraphs(code source, report Report, specGraph *graph) error {
	goGraph, err := build(code)
	if err != nil {
		return err
	}
	summary := goGraph.summary()
	if summary.Digest == report.Record.Graph.Digest {
		return nil
	}
	found := &finding{spec.Invalid, "the Go code's graph is not the one that TLC recorded",
		contrast(report.Record.Graph, summary) + rerun(report.Config.Name) + " shows the first step that differs\n"}
	if specGraph != nil {
		if d := firstDifference(specGraph, goGraph); d != nil {
			found.problem = d.String()
			found.detail, err = d.explain(specGraph, goGraph)
		}
	}
	return cmp.Or(err, error(found))
}

func compareSearches(ctx context.Context, m model.Explorable, config tlc.Config, record tlc.Record) error {
	result, err := m.Explore(ctx, model.Options{Symmetry: config.Symmetry})
	if err != nil {
		return err
	}
	if result.Verdict == spec.Undecided {
		return &finding{spec.Undecided, unfinished + result.Reason, ""}
	}
	violated := ""
	if result.Violation != nil {
		violated = result.Violation.Property
	}
	if violated != record.Violated {
		return &finding{spec.Invalid, fmt.Sprintf("TLC found %s, but the explorer %s", violation(record.Violated), violation(violated)), ""}
	}
	// Several of TLC's workers may reach a state by a longer path first.
	sameDepth := result.Depth == record.Depth || record.Workers > 1
	if config.Compare == tlc.Counts && (int(result.States) != record.States || !sameDepth) {
		return &finding{spec.Invalid, fmt.Sprintf("TLC found %d states to depth %d, but the explorer %d to depth %d",
			record.States, record.Depth, result.States, result.Depth), ""}
	}
	return nil
}
