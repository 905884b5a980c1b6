package cmh

import (
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func BenchmarkStaticOnEveryGraphOfFour(b *testing.B) {
	for b.Loop() {
		m, err := NewStaticModel(ModelSize{Processes: 4, Initiator: 1, Initiations: 1}, 0)
		if err != nil {
			b.Fatal(err)
		}
		result, err := m.Explore(b.Context(), model.Options{Workers: 1, SafetyOnly: true})
		if err != nil || result.Verdict != spec.Valid {
			b.Fatalf("got %v, %v; want valid", result.Verdict, err)
		}
		b.ReportMetric(float64(result.States), "states")
	}
}
