package tlaps

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
	"github.com/lockstep/lockstep/spec"
)

func realTLAPS(t *testing.T) Runner {
	t.Helper()
	if os.Getenv(programVariable) == "" {
		t.Skip("TLAPS did not run, since $TLAPM is not set")
	}
	runner, err := Locate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

// edited returns a copy of testdata in which one text of one file is replaced.
func edited(t *testing.T, file, old, replacement string) specs.Suite {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s has no %q: %v", file, old, err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(text), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return specs.Open(dir)
}

func wantVerdict(t *testing.T, suite specs.Suite, judge func(Proof) (Report, error), verdict spec.Verdict, text string) {
	t.Helper()
	report, err := Judge(suite, "CounterProof", judge)
	if got := report.Problem + "\n" + report.Detail; err != nil || report.Verdict != verdict || !strings.Contains(got, text) {
		t.Errorf("%v: %s %v\nwant %v with %q", report.Verdict, got, err, verdict, text)
	}
}

func proving(t *testing.T, runner Runner) func(Proof) (Report, error) {
	return func(p Proof) (Report, error) { return runner.Prove(t.Context(), p) }
}

func TestARecordLastsAsLongAsItsSources(t *testing.T) {
	wantVerdict(t, specs.Open("testdata"), Proof.Recorded, spec.Valid, "")
	wantVerdict(t, edited(t, "Counter.tla", "count < Limit", "TRUE"), Proof.Recorded, spec.Undecided, "TLAPS has to be run")
	wantVerdict(t, edited(t, "Counter.tla", "VARIABLE", "AXIOM FALSE\nVARIABLE"), Proof.Recorded, spec.Invalid, "AXIOM")
	wantVerdict(t, edited(t, "results/StepProof.json", `"valid"`, `"invalid"`), Proof.Recorded, spec.Invalid, "it uses StepProof")
}

func TestWhatTLAPSWouldTakeOnTrustIsRefused(t *testing.T) {
	for _, test := range []struct{ file, old, replacement, want string }{
		{"CounterProof.tla", "BY <1>2, Z3 DEF Bounded", "OMITTED", "CounterProof.tla:6: OMITTED is taken on trust"},
		{"Counter.tla", "VARIABLE", "AXIOM FALSE\nVARIABLE", "Counter.tla:5: AXIOM"},
		{"Counter.tla", "====", "THEOREM Cheat == FALSE\n====", "Counter.tla:8: this THEOREM is never proved"},
		{"StepProof.tla", "LEMMA", "ASSUME Cheat == FALSE\nLEMMA", "StepProof.tla:3: an ASSUME belongs in the spec"},
		{"StepProof.tla", "LEMMA StepKeepsBounded == ASSUME Bounded, Step", "ASSUME Cheat == FALSE\nLEMMA StepKeepsBounded ==", "StepProof.tla:3: an ASSUME"},
		{"StepProof.tla", "====", "ASSUME Cheat == FALSE\n====\nStill to PROVE", "StepProof.tla:5: an ASSUME"},
		{"Counter.tla", "---- MODULE Counter ----", "(* Notes\n---- MODULE Counter ----\nAXIOM FALSE", "Counter.tla:3: AXIOM"},
		{"StepProof.tla", "LEMMA", "---- MODULE Inner ----\nLEMMA Cheat == FALSE\n====\nLEMMA", "StepProof.tla:3: TLAPS does not check a module inside"},
		{"CounterProof.tla", "<1>2.", "(*{_}*) <1>2.", "CounterProof.tla:6: a pragma"},
	} {
		// These never get as far as TLAPS.
		wantVerdict(t, edited(t, test.file, test.old, test.replacement), proving(t, Runner{}), spec.Invalid, test.want)
	}
}

func TestTheoremsAndAssumptionsAreThoseThatTLAPSReads(t *testing.T) {
	suite := edited(t, "CounterProof.tla", "====", "THEOREM TRUE OBVIOUS\n====\nTHEOREM Abandoned == FALSE")
	p, err := ReadProof(suite, "CounterProof")
	if err != nil || !slices.Equal(p.Theorems, []string{"StaysBounded", "CounterProof.tla:8"}) || !slices.Equal(p.Assumes, []string{"LimitIsNatural"}) {
		t.Errorf("proves %q, assuming %q: %v", p.Theorems, p.Assumes, err)
	}
	if !p.AssumesOnly(specs.Sources{"Counter.tla": p.Sources["Counter.tla"]}) || p.AssumesOnly(specs.Sources{"Counter.tla": "another text"}) {
		t.Error("the assumption is not traced to Counter.tla")
	}
}

func TestTLAPSProvesOnlyWhatIsTrueAndComplete(t *testing.T) {
	prove := proving(t, realTLAPS(t))
	wantVerdict(t, edited(t, "Counter.tla", "count < Limit", "Limit > count"), prove, spec.Valid, "")
	wantVerdict(t, edited(t, "Counter.tla", "count < Limit", "TRUE"), prove, spec.Invalid, "StepProof.tla:4: PROVE")
	wantVerdict(t, edited(t, "CounterProof.tla", " BY <1>2, Z3 DEF Bounded", ""), prove, spec.Invalid, "CounterProof.tla:6: this step has no proof")
	wantVerdict(t, edited(t, "CounterProof.tla", "THEOREM", "USE Z3, 1 = 2\nTHEOREM"), prove, spec.Invalid, "CounterProof.tla:4: ")
	wantVerdict(t, edited(t, "CounterProof.tla", "THEOREM", "USE Z3, 1 < 2\nTHEOREM"), prove, spec.Valid, "")
	if _, err := Judge(edited(t, "Counter.tla", "count + 1", "cuont + 1"), "CounterProof", prove); err == nil || !strings.Contains(err.Error(), "cuont") {
		t.Errorf("got %v, want the parser's complaint", err)
	}
}

func TestABatchProvesWhatIsUsedAndKeepsOnlyFreshRecords(t *testing.T) {
	suite := edited(t, "results/StepProof.json", `"valid"`, `"invalid"`)
	p, err := ReadProof(suite, "CounterProof")
	if err != nil {
		t.Fatal(err)
	}
	// This runner has no program, so each module that it is asked to prove is an error.
	for keepFresh, want := range map[bool]string{true: "StepProof", false: "CounterProof StepProof"} {
		batch, err := Runner{}.Start(t.Context(), suite, []Proof{p}, keepFresh)
		if err != nil {
			t.Fatal(err)
		}
		var proved []string
		for _, name := range []string{"CounterProof", "StepProof"} {
			module, err := ReadProof(suite, name)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := batch.Wait(module); err != nil {
				proved = append(proved, name)
			}
		}
		batch.Stop()
		if got := strings.Join(proved, " "); got != want {
			t.Errorf("with keepFresh %v, TLAPS was run on %q, not %q", keepFresh, got, want)
		}
	}
}

func TestAModuleThatChangesDuringABatchIsUndecided(t *testing.T) {
	suite := specs.Open("testdata")
	p, err := ReadProof(suite, "StepProof")
	if err != nil {
		t.Fatal(err)
	}
	batch, err := Runner{}.Start(t.Context(), suite, []Proof{p}, true)
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Stop()
	for _, name := range []string{"StepProof", "CounterProof"} {
		report, err := Judge(edited(t, "Counter.tla", "count < Limit", "TRUE"), name, batch.Wait)
		if err != nil || report.Verdict != spec.Undecided || !strings.Contains(report.Problem, "has changed") {
			t.Errorf("%s is %v: %s %v", name, report.Verdict, report.Problem, err)
		}
	}
}

const summary = "---- summary of module \"M\" ----\n  obligations_count = 2\n====\n"

func obligation(id, status string) string {
	return "@!!BEGIN\n@!!type:obligation\n@!!id:" + id + "\n@!!loc:8:1:8:3\n@!!status:" + status + "\n@!!obl:\nPROVE 1 = 5\n@!!END\n"
}

func problemOf(text string) string {
	out := newOutput(nil)
	out.read(strings.NewReader(text), "M")
	return out.problem("M")
}

func TestOnlyAProofOfEveryObligationIsAPass(t *testing.T) {
	first := summary + obligation("1", "trivial")
	for text, want := range map[string]string{
		first + obligation("2", "proved"):                             "",
		first + obligation("2", "failed") + obligation("2", "proved"): "",
		first + obligation("2", "failed"):                             "1 of 2 obligations were not proved",
		first + obligation("2", "to be proved"):                       "1 of 2 obligations were not proved",
		first + obligation("1", "proved"):                             "1 of 2 obligations were not proved",
		// A USE outside any proof has an obligation that the summary does not count.
		first + obligation("2", "failed") + obligation("3", "proved"): "1 of 3 obligations were not proved",
		first + obligation("2", "proved") + obligation("3", "proved"): "",
		"": "the module proves nothing",
	} {
		if got := problemOf(text); got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestAStepThatNoProverCouldTryIsNoVerdict(t *testing.T) {
	missing := obligation("1", "failed\n@!!reason:Executable \"z3\" not found in this PATH:\n/bin")
	for text, want := range map[string]string{
		missing:                             "M.tla:8: this step needs the prover z3, which TLAPS did not find on the PATH",
		missing + obligation("1", "failed"): "<nil>",
		obligation("1", "failed") + missing: "<nil>",
		missing + obligation("1", "proved"): "<nil>",
	} {
		out := newOutput(nil)
		out.read(strings.NewReader(text), "M")
		if got := fmt.Sprint(out.missingProver("M")); got != want {
			t.Errorf("got %s, want %s, for:\n%s", got, want, text)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add(summary + obligation("1", "proved") + obligation("2", "failed"))
	f.Fuzz(func(t *testing.T, text string) {
		if problemOf(text) == "" && !strings.Contains(text, "@!!status:") {
			t.Error("a pass with no obligation")
		}
	})
}
