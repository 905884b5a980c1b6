package external

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/spec"
)

// The test binary is also the outside program, when its first argument names one
// of these. Each answers an input, after the greeting.
var programs = map[string]func(in input) string{
	"hangs":     func(input) string { time.Sleep(time.Hour); return "" },
	"dies":      func(input) string { fmt.Fprintln(os.Stderr, "KeyError: 'log'"); os.Exit(7); return "" },
	"chatters":  func(input) string { return "starting up" },
	"floods":    func(input) string { return strings.Repeat("x", 2*maxLine) },
	"misspells": func(input) string { return `{"efects":[]}` },
	"strays":    func(input) string { return `{"effects":[{"send":1,"to":"Z"}]}` },
	"forges":    func(input) string { return `{"effects":[{"emit":{"event":"end"}}]}` },
	"withholds": func(input) string { return `{}` },
	"reads time": func(input) string {
		return fmt.Sprintf(`{"effects":[{"force":%d}],"balances":{"alice":10,"bob":10,"carol":10,"dave":10}}`, time.Now().UnixNano())
	},
	"has a mood": func(input) string { return fmt.Sprintf(`{"effects":[{"force":%d}]}`, os.Getpid()) },
	"aborts":     replying("abort", 10),
	"boasts":     replying("commit", 10),
	"mints":      replying("abort", 11),
	"kills all": func(in input) string {
		switch {
		case in.Role != "" || in.Edges != nil:
			return `{}`
		case in.Input == "blocked":
			return fmt.Sprintf(`{"effects":[{"set_timer":%q,"after_ms":1}]}`, in.Request.Txn)
		case in.Input == "timer":
			return fmt.Sprintf(`{"effects":[{"kill":%q}]}`, in.Timer)
		}
		return `{}`
	},
	"echoes": func(in input) string {
		if in.Input == "blocked" {
			return fmt.Sprintf(`{"effects":[{"send":"hello","to":%q}]}`, in.Node)
		}
		return `{}`
	},
	"dawdles": func(in input) string {
		if in.Input == "blocked" {
			return `{"effects":[{"set_timer":"look","after_ms":30000}]}`
		}
		return `{}`
	},
	"forwards": func(in input) string {
		if in.Input == "message" && in.Node == coordinatorName {
			return fmt.Sprintf(`{"effects":[{"send":%s,"to":"K"}]}`, in.Message)
		}
		return `{"balances":{"alice":10,"bob":10,"carol":10,"dave":10}}`
	},
	"spawns": func(input) string {
		child := exec.Command(os.Args[0], "sleeps")
		if err := child.Start(); err != nil {
			return err.Error()
		}
		return fmt.Sprint("child ", child.Process.Pid)
	},
}

// replying does nothing, and tells every client the same.
func replying(outcome string, balance int) func(input) string {
	return func(in input) string {
		var request struct{ Txn string }
		if in.Input == "message" && json.Unmarshal([]byte(in.Message), &request) == nil {
			return fmt.Sprintf(`{"effects":[{"send":{"txn":%q,"outcome":%q},"to":%q}]}`, request.Txn, outcome, in.From)
		}
		// It is written as a program on Windows might write it.
		return fmt.Sprintf("\r\n"+`{"balances":{"alice":%d,"bob":10,"carol":10,"dave":10}}`+"\r", balance)
	}
}

func TestMain(m *testing.M) {
	switch name := os.Args[len(os.Args)-1]; {
	case name == "sleeps":
		time.Sleep(time.Minute)
	case name == "starts a sleeper":
		if p, err := startProcess(context.Background(), []string{os.Args[0], "sleeps"}, time.Minute); err == nil {
			fmt.Println("child", p.cmd.Process.Pid)
		}
	case programs[name] != nil:
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var in input
			if err := json.Unmarshal(lines.Bytes(), &in); err != nil || in.Input == "hello" {
				fmt.Println("{}")
			} else {
				fmt.Println(programs[name](in))
			}
		}
	default:
		m.Run()
	}
}

func campaign(t *testing.T, protocol, program string) (fuzz.Result, error) {
	t.Helper()
	return fuzz.Campaign{Seed: 1, Runs: 40, Workers: 1}.Run(t.Context(), playing(t, protocol, program))
}

func playing(t *testing.T, protocol, program string) fuzz.Target {
	t.Helper()
	options := Options{Command: "'" + os.Args[0] + "' '" + program + "'", Timeout: time.Minute}
	if program == "hangs" {
		options.Timeout = 200 * time.Millisecond
	}
	target, err := System(t.Context(), protocol, options)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestAProgramThatMisbehavesIsToldHow(t *testing.T) {
	for program, want := range map[string]string{
		"hangs":      "gave no answer within 200ms",
		"dies":       "(exit status 7)",
		"chatters":   "no JSON object",
		"floods":     "a line of more than",
		"misspells":  `unknown field "efects"`,
		"strays":     `no node named "Z"`,
		"forges":     "not end",
		"withholds":  `"balances" that lack`,
		"reads time": "is not deterministic",
		"has a mood": "is not deterministic",
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			if _, err := campaign(t, "2pc", program); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAFaultyProgramBreaksItsRule(t *testing.T) {
	for _, test := range []struct {
		protocol, program string
		want              spec.Rule
	}{
		{"2pc", "boasts", spec.Validity},
		{"2pc", "mints", workload.Conservation},
		{"cmh", "withholds", spec.MissedDeadlock},
		{"central", "withholds", spec.MissedDeadlock},
		{"cmh", "kills all", spec.FalseDeadlock},
	} {
		t.Run(test.protocol+" "+test.program, func(t *testing.T) {
			t.Parallel()
			result, err := campaign(t, test.protocol, test.program)
			if err != nil || result.Failure == nil || !result.Failure.Broke(test.want) {
				t.Errorf("%s holds: %v\n%v", test.want, err, result.Failure)
			}
		})
	}
}

func TestAProgramThatNeverCommitsMakesNoProgress(t *testing.T) {
	result, err := campaign(t, "2pc", "aborts")
	if err != nil || result.Failure == nil || !result.Failure.Broke(workload.Progress) {
		t.Errorf("error %v\n%v", err, result.Failure)
	}
}

func TestARequestThatIsPassedOnWordForWordMeetsFaults(t *testing.T) {
	target := playing(t, "2pc", "forwards")
	for _, fault := range []string{"drop", "repeat"} {
		steps := []fuzz.Step{{Do: "deliver", From: "a", Node: "tc"}, {Do: fault, From: "tc", Node: "K"}}
		report, err := fuzz.Saved{Schedule: &fuzz.Schedule{Steps: steps}}.Replay(target)
		if err != nil || report.Schedule.Steps[1].Do != fault {
			t.Errorf("can't %s it: %v\n%s", fault, err, report)
		}
	}
}

func TestACommandIsSplitAsItsSystemWritesPaths(t *testing.T) {
	for _, test := range []struct {
		goos, command string
		want          []string
	}{
		{"windows", `C:\Python312\python.exe .\my_commit.py`, []string{`C:\Python312\python.exe`, `.\my_commit.py`}},
		{"windows", `"C:\Program Files\node\node.exe" \\host\share\a.js "out dir\"`, []string{`C:\Program Files\node\node.exe`, `\\host\share\a.js`, `out dir\`}},
		{"windows", `'C:\My Tools\a.exe' --bug`, []string{`C:\My Tools\a.exe`, "--bug"}},
		{"linux", `python3 my\ commit.py`, []string{"python3", "my commit.py"}},
	} {
		if got, err := splitCommand(test.command, test.goos); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s on %s: got %q, %v", test.command, test.goos, got, err)
		}
	}
}

func TestADetectorWithLongTimersIsNotBlamedForTheResendsOfWaiters(t *testing.T) {
	report, err := fuzz.Saved{Brief: true}.Replay(playing(t, "cmh", "dawdles"))
	if err != nil || len(report.Violations) != 1 || report.Violations[0].Rule != spec.MissedDeadlock {
		t.Errorf("want only the deadlock missed: %v, %v", report.Violations, err)
	}
}

func TestAStorySaysWhyAMessageIsReadLate(t *testing.T) {
	target, late := playing(t, "cmh", "echoes"), 0
	for seed := range byte(20) {
		config := make([]byte, 128)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(config) // It never fails.
		report, err := fuzz.Saved{Input: fuzz.Input{Config: config}}.Replay(target)
		if err != nil {
			t.Fatal(err)
		}
		story := report.String()
		timeouts := strings.Count(story, "times out: read message")
		if late += timeouts; strings.Count(story, "is slow to read") != timeouts {
			t.Fatalf("want a remark on each late reading, and no other:\n%s", story)
		}
	}
	if late == 0 {
		t.Error("no story has a slow node")
	}
}

func FuzzParseAnswer(f *testing.F) {
	f.Add(`{"effects":[{"send":{"a":[1]},"to":"K"},{"set_timer":"t","after_ms":1.5},{"emit":{"event":"forget","txn":1}}]}`)
	f.Add(`{"tolerates":["loss"],"reads":true} {}`)
	f.Fuzz(func(t *testing.T, line string) {
		if line == "" {
			return
		}
		a, err := parseAnswer([]byte(line))
		if err != nil {
			return
		}
		if !json.Valid([]byte(line)) {
			t.Fatalf("accepted %q", line)
		}
		for _, e := range a.Effects {
			if e.SetTimer != "" && (e.after() < 0 || e.after() > longestTimer) {
				t.Fatalf("a timer of %v", e.after())
			}
		}
	})
}
