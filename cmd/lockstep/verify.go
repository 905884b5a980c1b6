package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/verify"
	"github.com/lockstep/lockstep/spec"
)

func newVerifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify [PROTOCOL...]",
		Short: "Explore, fuzz and check every protocol",
		Long: `Gathers the evidence for every claim, and prints it as one table. Some claims say
that a protocol fails, and are confirmed when it does.

It needs no Java and no network: what TLC and TLAPS found is taken from the
records of their last runs on the same specs, which tlc and prove renew.`,
		Example:   "  lockstep verify\n  lockstep verify 2pc strawman --json",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: verify.Protocols(),
		RunE: func(cmd *cobra.Command, protocols []string) error {
			claims := slices.DeleteFunc(verify.Claims(), func(claim verify.Claim) bool {
				return len(protocols) > 0 && !slices.Contains(protocols, claim.Protocol)
			})
			table, status := claimTable{out: cmd.OutOrStdout()}, statusHolds
			for row, err := range verify.Gather(cmd.Context(), claims) {
				if err == nil && asJSON {
					err = terminal.NewJSONEncoder(table.out).Encode(row)
				} else if err == nil {
					err = table.print(row)
				}
				if err != nil {
					return err
				}
				status = status.and(statusOf(row.Verdict))
			}
			if !asJSON {
				fmt.Fprintf(table.out, "\n%d of %d checks confirm their claims\n", table.confirmed, table.rows)
			}
			return status
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each piece of evidence")
	return cmd
}

// claimTable prints each claim, and under it each piece of evidence as it comes.
type claimTable struct {
	out             io.Writer
	last            verify.Row
	rows, confirmed int
}

const (
	claimLine    = "%-14s %s\n"
	evidenceLine = "%-14s   %-70s %s\n"
)

var claimResults = map[spec.Verdict]string{spec.Valid: "confirmed", spec.Invalid: "REFUTED", spec.Undecided: "undecided"}

func (t *claimTable) print(row verify.Row) error {
	var text string
	if t.rows == 0 {
		text = fmt.Sprintf("%-14s %-72s %s\n", "protocol", "claim, and its evidence", "result")
	}
	if row.Protocol != t.last.Protocol {
		text += fmt.Sprintf(claimLine, row.Protocol, row.Claim)
	} else if row.Claim != t.last.Claim {
		text += fmt.Sprintf(claimLine, "", row.Claim)
	}
	text += fmt.Sprintf(evidenceLine, "", terminal.Text(row.Text), terminal.Paint(row.Verdict, claimResults[row.Verdict]))
	if t.last, t.rows = row, t.rows+1; row.Verdict == spec.Valid {
		t.confirmed++
	} else if row.Command != "" {
		text += fmt.Sprintf(claimLine, "", "    see: "+row.Command)
	}
	_, err := io.WriteString(t.out, text)
	return err
}
