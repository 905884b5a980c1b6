package fuzz_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

func relay(script func(s *stage), breaks ...spec.Rule) (fuzz.Report, error) {
	return fuzz.Scenario[string, string, string]{Breaks: breaks, Script: func(s *stage) {
		s.AddSteady("A", sender("B", "1", "2"))
		s.Add("B", stubNode{receive: func(message string, out effects) {
			out.Force(message)
			out.Send("A", "got"+message)
		}}.fresh)
		script(s)
	}}.Play()
}

func TestDirectionsDecideWhatArrives(t *testing.T) {
	for want, script := range map[string]func(s *stage){
		"1 2 got1 got2":        func(*stage) {},
		"2 got2":               func(s *stage) { s.Drop("A", "", "1"); s.Flush() },
		"2 got2 1 got1":        func(s *stage) { s.Hold("", "B", "1"); s.RunFor(time.Second) },
		"1 1 2 got1 got1 got2": func(s *stage) { s.Repeat("A", "B", "1"); s.Flush() },
		"1 2 got1":             func(s *stage) { s.CrashAfter(fuzz.Forces("B", "2")); s.RunToCrash("B") },
		"1 2 got2":             func(s *stage) { s.CrashBefore(fuzz.Sends("B", "A", "")); s.RunToCrash("B") },
		"1":                    func(s *stage) { s.RunTo(fuzz.Receives("B", "A", "1")); s.Cut("A", "B"); s.Flush() },
		"got1 got2":            func(s *stage) { s.Offstage(func() { s.RunTo(fuzz.Forces("B", "2")) }) },
		"":                     func(s *stage) { s.Freeze() },
	} {
		report, err := relay(script)
		var got []string
		for _, line := range report.Story {
			if line.Kind == story.Deliver {
				got = append(got, line.Text)
			}
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("arrivals %q, want %q; error %v", got, want, err)
		}
	}
}

func TestStoryThatDoesNotGoAsScriptedIsAnError(t *testing.T) {
	for want, script := range map[string]func(s *stage){
		"nothing matched": func(s *stage) { s.Drop("A", "B", "3"); s.Flush() },
		"came to rest":    func(s *stage) { s.RunToCrash("B") },
		"can't restart":   func(s *stage) { s.Restart("B") },
		"no node named":   func(s *stage) { s.Flush(); s.Crash("Z") },
		"meant to break":  func(s *stage) { s.Violate("surprise", "") },
	} {
		if _, err := relay(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if _, err := relay(func(*stage) {}, spec.Agreement); err == nil {
		t.Error("no error though agreement holds")
	}
}
