package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/spec"
)

func init() { commands = append(commands, newListCommand) }

type listed struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

var listHeadings = map[string]string{
	"model":    "Models, for lockstep explore",
	"system":   "Systems, for lockstep fuzz",
	"scenario": "Scenarios, for lockstep run",
	"rule":     "Rules of lockstep check, and what breaks them",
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
			kind, gap := "", ""
			for _, item := range everything() {
				switch {
				case len(kinds) > 0 && !slices.Contains(kinds, item.Kind+"s"):
				case asJSON:
					if err := json.NewEncoder(table).Encode(item); err != nil {
						return err
					}
				default:
					if item.Kind != kind {
						fmt.Fprintf(table, "%s%s:\n", gap, listHeadings[item.Kind])
						kind, gap = item.Kind, "\n"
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
	for _, m := range catalog.Models() {
		all = append(all, listed{"model", m.Name, m.Summary})
	}
	for _, system := range catalog.Systems() {
		all = append(all, listed{"system", system.About().Name, system.About().Summary})
	}
	for _, scenario := range catalog.Scenarios() {
		all = append(all, listed{"scenario", scenario.About().Name, scenario.About().Summary})
	}
	for _, rule := range spec.Rules() {
		all = append(all, listed{"rule", string(rule), rule.BrokenWhen()})
	}
	return all
}
