package fuzz

import "github.com/lockstep/lockstep/spec"

// Calm plays one run with no faulty phase and no story: every message takes
// [Run.Latency], and timers fire on time. It is for measuring a protocol.
func Calm(target Target) ([]spec.Violation, error) {
	return withRun(target, func(r *Run) ([]spec.Violation, error) {
		r.config.load(nil, nil)
		_, err := r.play(&stepScheduler{})
		return r.violations, err
	})
}
