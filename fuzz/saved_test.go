package fuzz_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols/twopc"
	"github.com/lockstep/lockstep/spec"
)

func TestAnyRunReplaysExactlyFromItsFile(t *testing.T) {
	for seed := range uint64(150) {
		first := replay(t, twopc.TwoPhaseCommit, fuzz.Saved{Input: randomInput(seed)})
		saved, err := fuzz.Parse(first.Schedule.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		again := replay(t, twopc.TwoPhaseCommit, saved)
		if !slices.Equal(first.Story, again.Story) || !slices.Equal(first.Schedule.Steps, again.Schedule.Steps) {
			t.Fatalf("seed %d: %s", seed, cmp.Diff(first, again))
		}
	}
}

func TestChangingAByteOfAScheduleKeepsTheStepsBeforeIt(t *testing.T) {
	for seed := range uint64(30) {
		input := randomInput(seed)
		input.Schedule = append(input.Schedule, 0x30)
		short := fuzz.Input{Config: input.Config, Schedule: input.Schedule[:len(input.Schedule)/2]}
		before := replay(t, twopc.TwoPhaseCommit, fuzz.Saved{Input: short}).Schedule.Steps
		input.Schedule[len(short.Schedule)] ^= 0xa5
		after := replay(t, twopc.TwoPhaseCommit, fuzz.Saved{Input: input}).Schedule.Steps
		if len(after) < len(before) || !slices.Equal(before, after[:len(before)]) {
			t.Errorf("seed %d: %s", seed, cmp.Diff(before, after))
		}
	}
}

func TestChangingAByteOfAConfigurationChangesOneValue(t *testing.T) {
	draw := func(config []byte) (values []int) {
		replay(t, system{Setup: func(c *cluster) {
			var plan struct {
				Size uint8
				Wide bool
				Many [2]uint8
			}
			c.Fill(&plan)
			values = []int{int(plan.Size), map[bool]int{true: 1}[plan.Wide], int(plan.Many[0]), int(plan.Many[1]), c.Draw(7), c.Draw(1000)}
		}}, fuzz.Saved{Input: fuzz.Input{Config: config}})
		return values
	}
	if values := draw(nil); slices.Max(values) != 0 {
		t.Errorf("no bytes give %v, want zeros", values)
	}
	reached := map[int]bool{}
	for at := range 10 {
		values := draw(append(make([]byte, at), 5))
		changed := slices.IndexFunc(values, func(v int) bool { return v != 0 })
		if changed >= 0 && slices.Max(append(values[changed+1:], 0)) != 0 {
			t.Errorf("byte %d gives %v", at, values)
		}
		reached[changed] = true
	}
	if delete(reached, -1); len(reached) != 6 {
		t.Errorf("only the values %v can be changed", reached)
	}
}

const header = `{"format":"lockstep-schedule","version":1,"system":"hasty"`

var badFiles = map[string]string{
	" \n":                 "empty",
	"{\n\"format\" oops}": "line 2",
	`{"event":"end"}`:     "not a schedule",
	`{"format":"lockstep-schedule","version":3}`: "version 3",
	header + `}`:                                     `lacks "steps"`,
	header + `,"config":"xy","steps":[]}`:            `"config"`,
	header + `,"steps":[{"do":"dance"}]}`:            `step 1: "do" is "dance"`,
	header + `,"steps":[{"do":"crash","keep":-1}]}`:  "negative",
	header + `,"steps":[{"do":"drop","crashat":1}]}`: `unknown field "crashat"`,
	"go test fuzz v2\n":                              "line 1",
	"go test fuzz v1\n[]byte(\"\")\nint(3)\n":        "line 3",
	"go test fuzz v1\n[]byte(\"\")\n":                "this has 1",
}

func TestBadFileIsRefusedWithItsCause(t *testing.T) {
	for file, want := range badFiles {
		if _, err := fuzz.Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", file, err, want)
		}
	}
}

func TestScheduleThatNoLongerFitsIsAnErrorNotAPass(t *testing.T) {
	for _, step := range []fuzz.Step{
		{Do: "deliver", From: "P", Node: "C", Text: "YES"},
		{Do: "deliver", From: "C", Node: "Q"},
		{Do: "timeout", Node: "P"},
		{Do: "crash", Node: "P"},
		{Do: "drop", From: "C", Node: "P", Text: "PREPARE"},
	} {
		_, err := fuzz.Saved{Schedule: &fuzz.Schedule{Steps: []fuzz.Step{step}}}.Replay(hastyCommit)
		if err == nil || !strings.Contains(err.Error(), "step 1") {
			t.Errorf("%+v: error %v", step, err)
		}
	}
}

func TestScheduleThatTurnsIntoAnotherRunIsNeverValid(t *testing.T) {
	prepare := fuzz.Step{Do: "deliver", From: "C", Node: "P", Text: "PREPARE"}
	for _, test := range []struct {
		steps []fuzz.Step
		want  spec.Verdict
	}{
		{[]fuzz.Step{prepare}, spec.Valid},
		{[]fuzz.Step{{Do: "deliver", From: "C", Node: "P"}}, spec.Valid},
		{[]fuzz.Step{{Do: "deliver", From: "C", Node: "P", Text: "ABORT"}}, spec.Undecided},
		{[]fuzz.Step{{Do: "repeat", From: "C", Node: "P", Text: "PREPARE"}}, spec.Undecided},
		{[]fuzz.Step{prepare, {Do: "timeout", Node: "P", Text: "renamed"}}, spec.Invalid},
	} {
		report := replay(t, hastyCommit, fuzz.Saved{Schedule: &fuzz.Schedule{Steps: test.steps}})
		if report.Verdict != test.want || strings.Contains(report.String(), "step 1 was") != (test.want == spec.Undecided) {
			t.Errorf("%+v: want %v\n%s", test.steps, test.want, report)
		}
	}
}

func FuzzParse(f *testing.F) {
	for file := range badFiles {
		f.Add([]byte(file))
	}
	f.Add([]byte(header + `,"steps":[{"do":"deliver","from":"C","node":"P","crash_at":2},{"do":"restart","node":"P"},{"do":"cut","node":"C"}]}`))
	f.Add([]byte("go test fuzz v1\r\n[]byte(\"\\x01\")\r\n[]byte(\"0p\")\r\n"))
	target := system{Setup: addHastyNodes}
	f.Fuzz(func(t *testing.T, file []byte) {
		saved, err := fuzz.Parse(file)
		if err != nil {
			return
		}
		if report, err := saved.Replay(target); report.Broke(fuzz.Panic) || err != nil && !strings.Contains(err.Error(), "impossible") {
			t.Errorf("error %v\n%s", err, report)
		}
	})
}

func TestASavedScheduleEscapesWhatATerminalWouldObey(t *testing.T) {
	const text = "left\u202eright"
	file := fuzz.Schedule{System: "s", Steps: []fuzz.Step{{Do: "deliver", From: "A", Node: "B", Text: text}}}.Bytes()
	if saved, err := fuzz.Parse(file); err != nil || saved.Schedule.Steps[0].Text != text || strings.Contains(string(file), text) {
		t.Errorf("error %v, file %q", err, file)
	}
}
