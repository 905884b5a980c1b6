package main

import (
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/tla/mirror"
	"github.com/lockstep/lockstep/internal/tla/tlc"
	"github.com/lockstep/lockstep/spec"
)

// tlcPrinter prints the results of `lockstep tlc`.
type tlcPrinter struct {
	specTable
	trace bool
}

func newTLCPrinter(out io.Writer, configs []tlc.Config, flags *tlcFlags) tlcPrinter {
	p := tlcPrinter{specTable{out: out, json: flags.json}, flags.trace}
	for _, config := range configs {
		p.width = max(p.width, len(config.Name))
	}
	return p
}

type tlcConfigJSON struct {
	Config   string         `json:"config"`
	Module   string         `json:"module"`
	Shows    string         `json:"shows"`
	Violates string         `json:"violates,omitempty"`
	Compare  tlc.Comparison `json:"compare"`
}

func configJSON(c tlc.Config) tlcConfigJSON {
	return tlcConfigJSON{c.Name, c.Module, c.Shows, c.Violates, c.Compare}
}

func (p tlcPrinter) list(configs []tlc.Config) (err error) {
	for _, c := range configs {
		if p.json {
			err = terminal.NewJSONEncoder(p.out).Encode(configJSON(c))
		} else {
			err = p.row(c.Name, terminal.Text(c.Shows), "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p tlcPrinter) report(r mirror.Report) error {
	if p.trace && r.Verdict == spec.Valid {
		r.Detail = r.Trace
	}
	if p.json {
		return terminal.NewJSONEncoder(p.out).Encode(struct {
			tlcConfigJSON
			Verdict spec.Verdict `json:"verdict"`
			Problem string       `json:"problem,omitempty"`
			Detail  string       `json:"detail,omitempty"`
			TLC     tlc.Record   `json:"tlc,omitzero"`
		}{configJSON(r.Config), r.Verdict, r.Problem, r.Detail, r.Record})
	}
	text := r.Problem
	if r.Verdict == spec.Valid {
		text = mirrorEvidence(r)
	}
	return p.row(r.Config.Name, terminal.Verdict(r.Verdict)+"  "+terminal.Text(text), r.Detail)
}

// mirrorEvidence says what a valid report shows.
func mirrorEvidence(r mirror.Report) string {
	found := fmt.Sprintf("holds in %s states", terminal.Count(r.Record.States))
	if r.Record.Violated != "" {
		found = r.Record.Violated + " fails, as it must"
	}
	switch r.Compared {
	case tlc.Runs:
		return fmt.Sprintf("TLC has accepted %s runs of the Go code, with %s steps", terminal.Count(r.Record.Runs.Runs), terminal.Count(r.Record.Runs.Steps))
	case tlc.Graph:
		return fmt.Sprintf("%s; Go has the same graph (%s states, %s edges)",
			found, terminal.Count(r.Record.Graph.States), terminal.Count(r.Record.Graph.Edges))
	case tlc.Counts:
		return found + "; Go has the same verdict and counts"
	case tlc.Verdict:
		return found + "; Go has the same verdict"
	default:
		return found + "; TLC alone"
	}
}
