package fuzz_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// stubNode is a node made of whichever handlers a test gives it.
type stubNode struct {
	start   func(log []string, out effects)
	receive func(message string, out effects)
	timeout func(timer string, out effects)
}

func (p stubNode) Recover(log []string, out effects) {
	if p.start != nil {
		p.start(log, out)
	}
}

func (p stubNode) Receive(_ spec.Node, message string, out effects) {
	if p.receive != nil {
		p.receive(message, out)
	}
}

func (p stubNode) Timeout(timer string, out effects) {
	if p.timeout != nil {
		p.timeout(timer, out)
	}
}

func (p stubNode) fresh() node { return p }

func sender(to spec.Node, messages ...string) stubNode {
	return stubNode{start: func(_ []string, out effects) {
		for _, message := range messages {
			out.Send(to, message)
		}
	}}
}

func campaign(t *testing.T, c fuzz.Campaign, target fuzz.Target) fuzz.Result {
	t.Helper()
	result, err := c.Run(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func failure(t *testing.T, target fuzz.Target, rule spec.Rule) fuzz.Report {
	t.Helper()
	result := campaign(t, fuzz.Campaign{Seed: 1, Runs: 2000}, target)
	if result.Verdict != spec.Invalid || !result.Failure.Broke(rule) {
		t.Fatalf("verdict %v, want %s broken\n%v", result.Verdict, rule, result.Failure)
	}
	return *result.Failure
}

func replay(t *testing.T, target fuzz.Target, saved fuzz.Saved) fuzz.Report {
	t.Helper()
	report, err := saved.Replay(target)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func randomInput(seed uint64) fuzz.Input {
	random := rand.New(rand.NewPCG(seed, 0))
	bytes := make([]byte, 64+random.IntN(80))
	for i := range bytes {
		bytes[i] = byte(random.Uint32())
	}
	return fuzz.Input{Config: bytes[:64], Schedule: bytes[64:]}
}

// schedulers each make many runs of a system, one at a time.
var schedulers = map[string]func(t *testing.T, s system){
	"search": func(t *testing.T, s system) { campaign(t, fuzz.Campaign{Runs: 400, Workers: 1}, s) },
	"uniform": func(t *testing.T, s system) {
		campaign(t, fuzz.Campaign{Runs: 400, Workers: 1, Without: fuzz.AllTechniques}, s)
	},
	"bytes": func(t *testing.T, s system) {
		for seed := range uint64(600) {
			replay(t, s, fuzz.Saved{Input: randomInput(seed)})
		}
	},
}
