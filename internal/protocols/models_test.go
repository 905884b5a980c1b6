package protocols

import (
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/spec"
)

func TestEveryModelBuildsWithItsDefaults(t *testing.T) {
	for _, m := range All.Models() {
		if _, err := All.NewModel(m.Name, nil); err != nil {
			t.Error(err)
		}
	}
}

// The explorer's workers number a model's messages in whatever order they meet them.
func TestSavedScheduleReplaysOnAFreshModel(t *testing.T) {
	for _, settings := range []catalog.Settings{{"careless-peer": 1, "n": 3}, {"stay-down": 1}} {
		instance, err := All.NewInstance("2pc", settings)
		if err != nil {
			t.Fatal(err)
		}
		result, err := instance.Explore(t.Context(), model.Options{Symmetry: true, Workers: 3})
		if err != nil || result.Violation == nil {
			t.Fatalf("%s: got %v, %v", instance.Title, result.Verdict, err)
		}
		path, err := instance.Schedule(result.Violation).Save(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		again, err := replayModelSchedule(data)
		if diff := cmp.Diff(result.Violation, again); err != nil || diff != "" {
			t.Error(instance.Title, err, diff)
		}
	}
}

func replayModelSchedule(data []byte) (*model.Violation, error) {
	schedule, err := catalog.ParseModelSchedule(data)
	if err != nil {
		return nil, err
	}
	m, err := All.NewModel(schedule.Model, schedule.Settings)
	if err != nil {
		return nil, err
	}
	_, violation, err := m.Replay(schedule.Schedule)
	return violation, err
}

func FuzzModelSchedule(f *testing.F) {
	f.Add([]byte(`{"version":1,"model":"twophase","settings":{"n":2},"init":0,"steps":["Prepare(p1)","DecideAbort"],"loop":2}`))
	f.Add([]byte(`{"version":1,"model":"2pc","steps":["tc crashes","tc restarts"],"loop":0}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := replayModelSchedule(data); errors.Is(err, model.ErrPanicked) {
			t.Fatal(err)
		}
	})
}

func BenchmarkExplore(b *testing.B) {
	for _, c := range []struct {
		name, model string
		settings    catalog.Settings
		options     model.Options
	}{
		{"twophase-3", "twophase", catalog.Settings{"n": 3}, model.Options{}},
		{"twophase-9", "twophase", catalog.Settings{"n": 9}, model.Options{}},
		{"twophase-40-symmetry", "twophase", catalog.Settings{"n": 40}, model.Options{Symmetry: true}},
		{"2pc-4-safety", "2pc", catalog.Settings{"n": 4}, model.Options{SafetyOnly: true}},
		{"2pc-3-liveness", "2pc", catalog.Settings{"n": 3, "crashes": 2}, model.Options{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var result model.Result
			for b.Loop() {
				m, err := All.NewModel(c.model, c.settings)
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
