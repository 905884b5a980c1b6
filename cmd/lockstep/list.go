package main

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

type listed struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Simulated marks a rule that only the simulator can judge.
	Simulated bool `json:"simulated,omitempty"`
}

var listHeadings = map[string]string{
	"model":    "Models, for lockstep explore",
	"system":   "Systems, for lockstep fuzz",
	"scenario": "Scenarios, for lockstep run",
	"rule":     "Rules of lockstep check, and what breaks them",
}

func (l listed) heading() string {
	if l.Simulated {
		return "Further rules of lockstep fuzz, replay and run"
	}
	return listHeadings[l.Kind]
}

func newListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:       "list [models|systems|scenarios|rules]...",
		Short:     "Name the models, systems, scenarios and rules",
		Example:   "  lockstep list\n  lockstep list rules --json",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"models", "systems", "scenarios", "rules"},
		RunE: func(cmd *cobra.Command, kinds []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			heading, gap := "", ""
			for _, item := range everything() {
				switch {
				case len(kinds) > 0 && !slices.Contains(kinds, item.Kind+"s"):
				case asJSON:
					if err := terminal.NewJSONEncoder(table).Encode(item); err != nil {
						return err
					}
				default:
					if item.heading() != heading {
						fmt.Fprintf(table, "%s%s:\n", gap, item.heading())
						heading, gap = item.heading(), "\n"
					}
					fmt.Fprintf(table, "  %s\t%s\n", item.Name, item.Summary)
				}
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return cmd
}

func everything() []listed {
	var all []listed
	for _, m := range protocols.All.Models() {
		all = append(all, listed{Kind: "model", Name: m.Name, Summary: m.Summary})
	}
	for _, system := range protocols.All.Systems() {
		all = append(all, listed{Kind: "system", Name: system.About().Name, Summary: system.About().Summary})
	}
	for _, scenario := range protocols.All.Scenarios() {
		all = append(all, listed{Kind: "scenario", Name: scenario.About().Name, Summary: scenario.About().Summary})
	}
	for _, rule := range spec.Rules() {
		all = append(all, listed{Kind: "rule", Name: string(rule), Summary: rule.BrokenWhen()})
	}
	for _, r := range protocols.All.SimulatedRules() {
		all = append(all, listed{Kind: "rule", Name: string(r.Rule), Summary: r.BrokenWhen, Simulated: true})
	}
	return all
}
