package fuzz

import (
	"context"

	"github.com/lockstep/lockstep/spec"
)

// Calm plays one run with no faulty phase and no story: every message takes
// [Run.Latency], and timers fire on time. It is for measuring a protocol.
func Calm(target Target) ([]spec.Violation, error) {
	report, err := reportOn(context.Background(), target, func(r *Run) (Report, error) {
		_, err := r.play(Schedule{})
		return Report{Violations: r.violations}, err
	})
	return report.Violations, err
}
