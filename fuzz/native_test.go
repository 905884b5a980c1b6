package fuzz_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/spec"
)

// FuzzSubject is the target of the sessions that the tests below start.
func FuzzSubject(f *testing.F) {
	target, ok := map[string]system{
		"broken": {Name: "broken", Tolerates: fuzz.Loss, Setup: func(c *cluster) {
			addHastyNodes(c)
			c.OnReceive = func(_, _ spec.Node, _ string) { c.Count("received") }
		}},
		"sound":  {Setup: func(c *cluster) { c.Count("set up"); c.Judged() }},
		"silent": {Setup: func(*cluster) {}},
	}[os.Getenv("SUBJECT")]
	if !ok {
		f.Skip("for the tests of Native only")
	}
	fuzz.Native(f, target)
}

// session runs this test binary again in dir, as go test would.
func session(t *testing.T, dir string, env []string, args ...string) (output string, passed bool) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, append([]string{"-test.run=^FuzzSubject$", "-test.fuzzcachedir=cache"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	bytes, err := cmd.CombinedOutput()
	return string(bytes), err == nil
}

func TestSessionSumsTheCountersOfItsWorkers(t *testing.T) {
	output, passed := session(t, t.TempDir(), []string{"SUBJECT=sound"}, "-test.fuzz=FuzzSubject", "-test.fuzztime=20x", "-test.parallel=2")
	runs := regexp.MustCompile(`counters of (\S+) runs`).FindStringSubmatch(output)
	if !passed || runs == nil || !strings.Contains(output, " "+runs[1]+"  set up") {
		t.Errorf("passed: %v\n%s", passed, output)
	}
}

func TestCrasherIsShrunkSavedAndReplayed(t *testing.T) {
	dir, env := t.TempDir(), []string{"SUBJECT=broken"}
	output, passed := session(t, dir, env, "-test.fuzz=FuzzSubject", "-test.fuzztime=1000000x", "-test.parallel=1", "-test.fuzzminimizetime=1x")
	command := regexp.MustCompile(`replay: (LOCKSTEP_REPLAY=(\S+)) go test`).FindStringSubmatch(output)
	if passed || command == nil || !strings.Contains(output, "verdict: invalid") {
		t.Fatalf("passed: %v\n%s", passed, output)
	}
	if saved, err := fuzz.ReadFile(filepath.Join(dir, command[2])); err != nil || len(saved.Schedule.Steps) > 4 {
		t.Errorf("saved %+v, error %v", saved.Schedule, err)
	}
	for _, env := range [][]string{env, append(env, command[1])} {
		if output, passed := session(t, dir, env); passed || !strings.Contains(output, "verdict: invalid") {
			t.Errorf("%v: passed: %v\n%s", env, passed, output)
		}
	}
}

func TestTargetWithNothingToJudgeFails(t *testing.T) {
	if output, passed := session(t, t.TempDir(), []string{"SUBJECT=silent"}); passed || !strings.Contains(output, "nothing to judge") {
		t.Errorf("passed: %v\n%s", passed, output)
	}
}
