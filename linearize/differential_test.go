package linearize

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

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

// Values that are written once have heuristics and proofs of their own.
func TestVerdictsOnUniqueValuesAreThoseOfPlainPorcupine(t *testing.T) {
	for _, workload := range []string{"cas-register", "kv"} {
		invalid := 0
		for seed := range uint64(*historyCount) {
			var text strings.Builder
			config := histories.Partitioned{Workload: workload, Seed: seed, Ops: 30, Clients: 4, Size: 1, Unique: true, Stale: float64(seed%3) / 3}
			// Clients overlap, or else are slow enough to meet a partition.
			config.Think = []time.Duration{time.Millisecond, 2 * time.Second}[seed%2]
			if err := config.Write(&text); err != nil {
				t.Fatal(err)
			}
			h := mustRead(t, text.String(), ReadOptions{})
			want := h.Check(t.Context(), Options{Engine: Porcupine, Brief: true}).Verdict
			if got := h.Check(t.Context(), Options{tuning: search.Tuning{Segment: 64, Window: 2, Patience: 1}}); got.Verdict != want {
				t.Fatalf("seed %d: %s, but Porcupine says %v of:\n%s", seed, summary(got), want, &text)
			}
			if want == spec.Invalid {
				invalid++
			}
		}
		if invalid == 0 || invalid == *historyCount {
			t.Errorf("%s: %d are invalid", workload, invalid)
		}
	}
}

func TestVerdictsAreThoseOfPlainPorcupine(t *testing.T) {
	for _, workload := range histories.Workloads {
		t.Run(workload, func(t *testing.T) {
			invalid := 0
			for seed := range uint64(*historyCount) {
				if compareWithPorcupine(t, workload, seed) == spec.Invalid {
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

// compareWithPorcupine checks one small history with three tunings, and returns its verdict.
func compareWithPorcupine(t *testing.T, workload string, seed uint64) spec.Verdict {
	t.Helper()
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
	return want
}
