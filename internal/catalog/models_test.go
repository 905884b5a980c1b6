package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func BenchmarkExplore(b *testing.B) {
	for _, c := range []struct {
		name, model string
		settings    Settings
		options     model.Options
	}{
		{"twophase-3", "twophase", Settings{"n": 3}, model.Options{}},
		{"twophase-9", "twophase", Settings{"n": 9}, model.Options{}},
		{"twophase-40-symmetry", "twophase", Settings{"n": 40}, model.Options{Symmetry: true}},
		{"2pc-4-safety", "2pc", Settings{"n": 4}, model.Options{SafetyOnly: true}},
		{"2pc-3-liveness", "2pc", Settings{"n": 3, "crashes": 2}, model.Options{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var result model.Result
			for b.Loop() {
				m, err := NewModel(c.model, c.settings)
				if err != nil {
					b.Fatal(err)
				}
				if result, err = m.Explore(b.Context(), c.options); err != nil || result.Verdict != spec.Valid {
					b.Fatalf("got %v, %v; want valid", result.Verdict, err)
				}
			}
			b.ReportMetric(float64(result.States), "states")
			b.ReportMetric(float64(b.Elapsed())/float64(int64(b.N)*result.Transitions), "ns/transition")
		})
	}
}
