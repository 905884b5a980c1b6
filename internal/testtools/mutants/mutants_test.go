package main

import (
	"go/format"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/testtools/mutants/trial"
	"github.com/lockstep/lockstep/spec"
)

func testBenchmark(t *testing.T) benchmark {
	t.Helper()
	root, err := moduleRoot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return benchmark{root: root, dir: t.TempDir(), timeout: time.Minute, seeds: 2, runs: 1000, rivalRuns: 1000}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestEveryMutantStillApplies(t *testing.T) {
	root := testBenchmark(t).root
	manual, err := os.ReadFile("../../../docs/mutants.md")
	if err != nil {
		t.Fatal(err)
	}
	var names, sources []string
	for _, m := range allMutants {
		source, err := m.apply(root)
		if err == nil {
			_, err = format.Source([]byte(source))
		}
		switch {
		case err != nil:
			t.Errorf("%s: %v", m.name, err)
		case m.from == m.to || !strings.HasPrefix(m.file, "ref/"):
			t.Errorf("%s changes nothing in ref/", m.name)
		case slices.Contains(names, m.name) || slices.Contains(sources, source):
			t.Errorf("%s is there twice", m.name)
		case !strings.Contains(string(manual), "`"+m.name+"`"):
			t.Errorf("%s is not in docs/mutants.md", m.name)
		}
		names, sources = append(names, m.name), append(sources, source)
	}
}

func TestAMutantThatCannotBeBuiltIsAnErrorAndNoKill(t *testing.T) {
	for _, test := range []struct{ name, from, to, want string }{
		{"gone", "no such text", "", "0 times, not once"},
		{"ambiguous", "p.running()", "", "no longer applies"},
		{"ill-typed", "p.Deadlocked = e.Awaited == 0", "p.Deadlocked = e.Awaited", "does not compile"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := mutant{name: test.name, system: orQueries, file: orFile, from: test.from, to: test.to}
			var out strings.Builder
			p := report{benchmark: testBenchmark(t), out: &out}
			results := p.run(t.Context(), []mutant{m}, p.result)
			wantError(t, results[0].err, test.want)
			if status := p.summary(results); status != exitError || !strings.Contains(out.String(), "killed 0 of 1") {
				t.Errorf("status %d after:\n%s", status, &out)
			}
		})
	}
}

func TestAPlantedFaultIsKilledAndItsSystemIsNot(t *testing.T) {
	var out strings.Builder
	b := testBenchmark(t)
	status, err := run(t.Context(), options{benchmark: b, uniform: true}, []string{"first-reply-declares"}, &out)
	if status != 0 || err != nil {
		t.Fatalf("status %d, %v after:\n%s", status, err, &out)
	}
	for _, want := range []string{"false-deadlock\n", "cmh-or-unchanged", "times as many", "killed 1 of 1 mutants on each of 2 seeds; 1 of 1 controls survive; 0 errors\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}

	b.timeout = time.Millisecond
	_, err = runner{b.builder, unchanged(orQueries)}.campaigns(t.Context(), 1, trial.Request{Runs: 1e9})
	wantError(t, err, "a hang is no kill")
}

func killedBy(runs int64, rules ...spec.Rule) trial.Outcome {
	return trial.Outcome{Killed: true, Runs: runs, Broken: rules}
}

func TestOnlyARuleOfTheProtocolKills(t *testing.T) {
	wantError(t, outcomes{killedBy(1, spec.Agreement), killedBy(1, spec.Agreement, fuzz.Panic)}.check(), "seed 2: a node panics")
	wantError(t, outcomes{killedBy(1, fuzz.Settling)}.check(), "never settles")
	honest := outcomes{killedBy(1, fuzz.Settling, spec.MissedDeadlock)}
	if err := honest.check(); err != nil || !slices.Equal(honest.rules(), []string{"missed-deadlock"}) {
		t.Errorf("got %v, %v", honest.rules(), err)
	}
}

func TestASurvivorOrAFalseAlarmFailsTheBenchmark(t *testing.T) {
	once := outcomes{killedBy(10, spec.Agreement), {Runs: 1000}}
	for want, r := range map[string]result{
		"SURVIVED 1 of 2 seeds":  {own: once},
		"FALSE ALARM: agreement": {mutant: mutant{safe: true}, own: once},
	} {
		var out strings.Builder
		p := report{out: &out}
		p.result(r)
		if status := p.summary([]result{r}); status != exitFailed || !strings.Contains(out.String(), want) || !strings.Contains(out.String(), ">100 ") {
			t.Errorf("want %q; got status %d after:\n%s", want, status, &out)
		}
	}
}

func TestAnUnknownNameIsRefused(t *testing.T) {
	_, err := choose([]string{"2pc", "no-such-fault"})
	wantError(t, err, `"no-such-fault"`)
}

func TestANativeKillNeedsItsRuleAndItsCount(t *testing.T) {
	const (
		counts    = "counters of 1,363 runs and 90,000 steps:\n"
		violation = "\nverdict: invalid\n  false-deadlock: T5 is declared deadlocked, and is not"
	)
	if outcome := readSession(counts + violation); !outcome.Killed || outcome.Runs != 1363 || caughtBy(outcome) != spec.FalseDeadlock {
		t.Errorf("got %+v", outcome)
	}
	for _, half := range []string{counts, violation} {
		if readSession(half).Killed {
			t.Errorf("%q is taken for a kill", half)
		}
	}
}
