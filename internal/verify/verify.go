// Package verify states what lockstep claims of each protocol, and gathers the
// evidence for it afresh.
package verify

import (
	"context"
	"iter"
	"runtime"

	"github.com/lockstep/lockstep/spec"
)

// Claim is a statement about a protocol. It may be that the protocol fails.
type Claim struct {
	Protocol, Text string
	Evidence       []Evidence
}

// Evidence does one piece of work for a claim.
type Evidence func(ctx context.Context) (Finding, error)

// Finding is what a piece of evidence showed. Its verdict is on the claim, so it
// is valid when a protocol that is claimed to fail does.
type Finding struct {
	Text    string       `json:"evidence"`
	Verdict spec.Verdict `json:"verdict"`
	// EverySize marks a proof. All other evidence is about some sizes or some runs.
	EverySize bool `json:"every_size,omitempty"`
	// Command looks into a finding.
	Command string `json:"command"`
}

// Row is a finding with its claim.
type Row struct {
	Protocol string `json:"protocol"`
	Claim    string `json:"claim"`
	Finding
}

// Gather works on all the evidence side by side, and yields it in order. Work
// that ctx cuts short is undecided.
func Gather(ctx context.Context, claims []Claim) iter.Seq2[Row, error] {
	type outcome struct {
		row Row
		err error
	}
	return func(yield func(Row, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		pending := make(chan chan outcome, runtime.GOMAXPROCS(0))
		go func() {
			defer close(pending)
			for _, claim := range claims {
				for _, evidence := range claim.Evidence {
					done := make(chan outcome, 1)
					pending <- done
					go func() {
						finding, err := evidence.gather(ctx)
						done <- outcome{Row{claim.Protocol, claim.Text, finding}, err}
					}()
				}
			}
		}()
		wanted := true
		for done := range pending {
			next := <-done
			if wanted = wanted && yield(next.row, next.err); !wanted {
				cancel()
			}
		}
	}
}

func (e Evidence) gather(ctx context.Context) (Finding, error) {
	if ctx.Err() == nil {
		if finding, err := e(ctx); ctx.Err() == nil {
			return finding, err
		}
	}
	return Finding{Text: "interrupted"}, nil
}
