package fuzz_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
)

// FuzzSubject is the target of the sessions that the tests below start.
func FuzzSubject(f *testing.F) {
	target, ok := map[string]system{
		"broken": {Name: "broken", Tolerates: fuzz.Loss, Setup: addHastyNodes},
		"hangs":  hangingSystem(func(effects) { waitForEver() }),
		// Only a seeded run is long, and shrinking changes the message.
		"long": {Name: "long", Setup: func(c *cluster) {
			if c.Judged(); c.Length() >= 3 {
				c.Violate("too-long", "t%d is to blame", c.Length())
			}
		}},
		"dies": {Setup: func(*cluster) {
			go panic("out of the simulator's reach")
			waitForEver()
		}},
		"sound":  {Setup: func(c *cluster) { c.AtEnd(func() { c.Count("ended") }); c.Judged() }},
		"silent": {Setup: func(*cluster) {}},
	}[os.Getenv("SUBJECT")]
	if !ok {
		f.Skip("for the tests of Native only")
	}
	// With this, the session's first campaign finds nothing, and leaves the search to the workers.
	if setup := target.Setup; os.Getenv("FOR_WORKERS") != "" {
		target.Setup = func(c *cluster) {
			if c.Judged(); os.Getenv("LOCKSTEP_SESSION_DIR") != "" {
				setup(c)
			}
		}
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
	if !passed || runs == nil || !strings.Contains(output, " "+runs[1]+"  ended") {
		t.Errorf("passed: %v\n%s", passed, output)
	}
}

func TestAFailureIsSavedAndReplayed(t *testing.T) {
	for subject, want := range map[string]string{
		"broken": "verdict: invalid", "long": "too-long: t3 is to blame", "hangs": "hang: B has not returned from the message [second] from A",
	} {
		for _, forWorkers := range []string{"", "1"} {
			t.Run(subject+forWorkers, func(t *testing.T) {
				t.Parallel()
				dir, env := t.TempDir(), []string{"SUBJECT=" + subject}
				output, passed := session(t, dir, append(env, "FOR_WORKERS="+forWorkers), "-test.fuzz=FuzzSubject", "-test.fuzztime=1m", "-test.parallel=1")
				command := regexp.MustCompile(`replay: (LOCKSTEP_REPLAY=(\S+)) go test`).FindStringSubmatch(output)
				if passed || command == nil || !strings.Contains(output, want) {
					t.Fatalf("passed: %v\n%s", passed, output)
				}
				blamed := regexp.MustCompile(`verdict: invalid\n  (.*)`).FindStringSubmatch(output)[1]
				if _, failLines, _ := strings.Cut(output, "--- FAIL"); !strings.Contains(failLines, blamed) {
					t.Errorf("the FAIL lines do not blame what the story does:\n%s", output)
				}
				if saved, err := fuzz.ReadFile(filepath.Join(dir, command[2])); err != nil || subject != "hangs" && len(saved.Schedule.Steps) > 4 {
					t.Errorf("saved %+v, error %v", saved.Schedule, err)
				}
				for _, env := range [][]string{env, append(env, command[1])} {
					if output, passed := session(t, dir, env); passed || !strings.Contains(output, want) {
						t.Errorf("%v: passed: %v\n%s", env, passed, output)
					}
				}
			})
		}
	}
}

func TestAWorkerThatDiesSaysWhy(t *testing.T) {
	output, passed := session(t, t.TempDir(), []string{"SUBJECT=dies", "FOR_WORKERS=1"}, "-test.fuzz=FuzzSubject", "-test.fuzztime=1m", "-test.parallel=1")
	if passed || !strings.Contains(output, "out of the simulator's reach") {
		t.Errorf("passed: %v\n%s", passed, output)
	}
}

func TestTargetWithNothingToJudgeFails(t *testing.T) {
	if output, passed := session(t, t.TempDir(), []string{"SUBJECT=silent"}); passed || !strings.Contains(output, "nothing to judge") {
		t.Errorf("passed: %v\n%s", passed, output)
	}
}
