package linearize

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/histories"
	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

var historyCount = flag.Int("histories", 200, "small histories of each workload to compare with Porcupine")

func generate(tb testing.TB, config histories.Config) string {
	tb.Helper()
	var text strings.Builder
	if err := histories.Write(&text, config); err != nil {
		tb.Fatal(err)
	}
	return text.String()
}

func mustRead(tb testing.TB, text string, options ReadOptions) *History {
	tb.Helper()
	h, err := Read(tb.Context(), strings.NewReader(text), options)
	if err != nil {
		tb.Fatalf("%v in:\n%.2000s", err, text)
	}
	return h
}

// smallCase returns a history that is about as likely to be valid as not, and
// sizes so tiny that even it is cut into many segments and windows.
func smallCase(workload string, seed uint64) (histories.Config, ReadOptions, search.Tuning) {
	r := rand.New(rand.NewPCG(seed, 2))
	config := histories.Config{
		Workload: workload, Seed: seed, Ops: 6 + r.IntN(30), Clients: 1 + r.IntN(6), Size: 2 + r.IntN(2),
		Info:   []float64{0, 0.1, 0.3}[r.IntN(3)],
		Garble: map[string]float64{"cas-register": 0.35, "tuples": 0.33, "kv": 0.12, "multi-register": 0.16, "mutex": 0.25, "bank": 0.18}[workload],
	}
	if workload == "multi-register" && r.IntN(2) == 0 {
		config.Size, config.Ops, config.Garble = 4+r.IntN(4), 20+r.IntN(30), 0.1
	}
	var options ReadOptions
	if workload == "bank" && r.IntN(2) == 0 {
		options.Init = "12"
	}
	return config, options, search.Tuning{Segment: 1 + r.Int32N(20), Window: 1 + r.Int32N(3), Patience: 1 << r.IntN(10)}
}

func TestVerdictsAreThoseOfPlainPorcupine(t *testing.T) {
	for _, workload := range histories.Workloads {
		t.Run(workload, func(t *testing.T) {
			invalid := 0
			for seed := range uint64(*historyCount) {
				config, options, tuning := smallCase(workload, seed)
				text := generate(t, config)
				h := mustRead(t, text, options)
				want := h.Check(t.Context(), Options{Engine: Porcupine, Brief: true}).Verdict
				// An impatient search leaves most histories to the heuristics and the counting proofs.
				impatient := search.Tuning{Segment: tuning.Segment, Window: tuning.Window, Patience: 1}
				for _, tuning := range []search.Tuning{tuning, impatient, {}} {
					got := h.Check(t.Context(), Options{tuning: tuning, ConfirmUpTo: config.Ops})
					if got.Verdict != want {
						t.Fatalf("seed %d, %+v: %v %s, but Porcupine says %v of:\n%s", seed, tuning, got.Verdict, got.Reason, want, text)
					}
					if want != spec.Undecided && (workload != "bank" || tuning == search.Tuning{}) && got.ConfirmedBy != "porcupine" {
						t.Fatalf("seed %d, %+v: %v, but not confirmed:\n%s", seed, tuning, got.Verdict, text)
					}
					if want == spec.Invalid && !slices.ContainsFunc(got.Violations[0].Witnesses, func(w Witness) bool { return w.Culprit }) {
						t.Fatalf("seed %d: no culprit in %+v", seed, got.Violations)
					}
				}
				if want == spec.Invalid {
					invalid++
				}
			}
			t.Logf("%d of %d invalid", invalid, *historyCount)
			if share := float64(invalid) / float64(*historyCount); share < 0.35 || share > 0.65 {
				t.Errorf("%.0f%% are invalid; want about half", 100*share)
			}
		})
	}
}
