package check

import (
	"bytes"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/txnsim"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

func TestPorcupineConfirmsSmallHistoriesOfTransactions(t *testing.T) {
	type kind struct {
		lists   bool
		verdict spec.Verdict
	}
	confirmed := map[kind]bool{}
	for _, level := range isolation.Levels() {
		for seed := range uint64(10) {
			config := txnsim.Config{Seed: seed, Level: level, Lists: seed%2 == 0, Txns: 30, Clients: 4, Keys: 4, Info: 0.1, Lag: 3}
			var file bytes.Buffer
			if err := isolation.WriteEDN(&file, txnsim.Run(config)); err != nil {
				t.Fatal(err)
			}
			var result Result
			new(Run).judgeClient(t.Context(), new(job), &file, &result)
			if result.Error != "" {
				t.Fatalf("%+v: %s", config, result.Error)
			}
			if result.ConfirmedBy == "porcupine" {
				confirmed[kind{config.Lists, result.Verdict}] = true
			}
		}
	}
	if len(confirmed) != 4 {
		t.Errorf("want valid and invalid histories of lists and of registers, but confirmed only %v", confirmed)
	}
}

func TestADisagreementOnTransactionsIsAnError(t *testing.T) {
	result := Result{Verdict: spec.Valid}
	result.confirm(t.Context(), linearize.Result{Verdict: spec.Invalid, ConfirmedBy: "porcupine"})
	if result.Verdict != spec.Undecided || result.ConfirmedBy != "" || !strings.Contains(result.Error, "report this as a bug") {
		t.Errorf("got %+v", result)
	}
}
