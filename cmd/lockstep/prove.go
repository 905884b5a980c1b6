package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/internal/tla/tlaps"
	"github.com/lockstep/lockstep/spec"
)

func newProveCommand() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "prove [MODULE...]",
		Short: "Have TLAPS check the proofs of the specs, which hold for every size",
		Long: `Have TLAPS check the proofs named, or all of them, with no cached results. A
proof is valid when every step of it is proved, and so are the modules of lemmas
that it uses. The name of a spec stands for its proof. The theorems hold only
under the ASSUMEs of the spec, so those are named too.

In a checkout of lockstep the files in tla/ are checked, and the results are
recorded beside TLC's. Elsewhere the copies built into the program are checked.

TLAPS is taken from $TLAPM, or else tlapm on the PATH.`,
		Example: `  lockstep prove --list
  lockstep prove TwoPhaseCommit
  lockstep prove --recorded   # no TLAPS: the recorded results
  lockstep prove --stale      # after changing a spec or a proof`,
		RunE: func(cmd *cobra.Command, patterns []string) error { return prove(cmd, &flags, patterns) },
	}
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := tlaps.Names(flags.suite())
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	set := cmd.Flags()
	set.BoolVar(&flags.list, "list", false, "list the proofs and their theorems")
	set.BoolVar(&flags.stale, "stale", false, "take only those that have no fresh record of success")
	set.BoolVar(&flags.recorded, "recorded", false, "give the recorded results, without running TLAPS")
	set.StringVar(&flags.dir, "dir", "", "take the specs from `DIR`, and record there")
	set.BoolVar(&flags.json, "json", false, "print one JSON object for each module")
	cmd.MarkFlagsMutuallyExclusive("list", "recorded")
	return cmd
}

func prove(cmd *cobra.Command, flags *specFlags, patterns []string) error {
	suite := flags.suite()
	proofs, err := chooseProofs(suite, patterns, flags.stale)
	if err != nil {
		return err
	}
	table := specTable{out: cmd.OutOrStdout(), json: flags.json}
	for _, p := range proofs {
		table.width = max(table.width, len(p.Name))
	}
	if len(proofs) == 0 {
		return table.note("every record is fresh")
	} else if flags.list {
		return listProofs(table, proofs)
	}
	judge := tlaps.Proof.Recorded
	if !flags.recorded {
		runner, err := tlaps.Locate(cmd.Context())
		if err != nil {
			return err
		}
		batch, err := runner.Start(cmd.Context(), suite, proofs, flags.stale)
		if err != nil {
			return err
		}
		defer batch.Stop()
		judge = func(p tlaps.Proof) (tlaps.Report, error) {
			defer terminal.ShowProgress(batch.Progress)()
			return batch.Wait(p)
		}
	}
	status := statusHolds
	for _, p := range proofs {
		report, err := tlaps.Judge(suite, p.Name, judge)
		if cmd.Context().Err() != nil {
			return errors.Join(printProof(table, tlaps.Report{Proof: p, Problem: "interrupted"}), status.and(statusUndecided))
		} else if err != nil {
			return err
		}
		if err := printProof(table, report); err != nil {
			return err
		}
		status = status.and(statusOf(report.Verdict))
	}
	return status
}

// chooseProofs reads all that are asked for, so that a slip in the last shows at once.
func chooseProofs(suite specs.Suite, patterns []string, onlyStale bool) ([]tlaps.Proof, error) {
	all, err := tlaps.Names(suite)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, fmt.Errorf("%s has no proofs: their files' names end in Proof.tla", suite.Dir())
	}
	var proofs []tlaps.Proof
	for _, name := range matchNames(all, patterns, ".tla") {
		if slices.Contains(all, name+"Proof") {
			name += "Proof"
		}
		report, err := tlaps.Judge(suite, name, tlaps.Proof.Recorded)
		if err != nil {
			return nil, err
		}
		if !onlyStale || report.Verdict != spec.Valid {
			proofs = append(proofs, report.Proof)
		}
	}
	return proofs, nil
}

type proofJSON struct {
	Module   string   `json:"module"`
	Theorems []string `json:"theorems"`
	Assumes  []string `json:"assumes,omitempty"`
	Uses     []string `json:"uses,omitempty"`
}

func newProofJSON(p tlaps.Proof) proofJSON { return proofJSON{p.Name, p.Theorems, p.Assumes, p.Uses} }

func theoremsOf(p tlaps.Proof) string {
	text := cmp.Or(strings.Join(p.Theorems, ", "), "lemmas for other proofs")
	if len(p.Assumes) > 0 {
		text += ", assuming " + strings.Join(p.Assumes, ", ")
	}
	return text
}

func listProofs(table specTable, proofs []tlaps.Proof) (err error) {
	for _, p := range proofs {
		if table.json {
			err = terminal.NewJSONEncoder(table.out).Encode(newProofJSON(p))
		} else {
			err = table.row(p.Name, terminal.Text(theoremsOf(p)), "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printProof(table specTable, r tlaps.Report) error {
	if table.json {
		return terminal.NewJSONEncoder(table.out).Encode(struct {
			proofJSON
			Verdict     spec.Verdict `json:"verdict"`
			Obligations int          `json:"obligations"`
			Problem     string       `json:"problem,omitempty"`
			Detail      string       `json:"detail,omitempty"`
		}{newProofJSON(r.Proof), r.Verdict, r.Record.Obligations, r.Problem, r.Detail})
	}
	text := r.Problem
	if r.Verdict == spec.Valid {
		text = fmt.Sprintf("%s obligations prove %s", terminal.Count(r.Record.Obligations), theoremsOf(r.Proof))
	}
	return table.row(r.Proof.Name, terminal.Verdict(r.Verdict)+"  "+terminal.Text(text), r.Detail)
}
