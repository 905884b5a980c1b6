package tlaps

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// control takes one guard out of a spec. A proof that survived it would not be about that guard. Where
// the lemma quotes the guard, it goes there too, so that the argument fails and not just the quotation.
type control struct {
	name, proof string
	// The proof must fail in this lemma, and only in steps whose goal has this text.
	lemma, goal    string
	module         string
	guard, without string
	// restate has pairs of texts, old and new, for a lemma that has the guard in words of its own.
	restate []string
}

var controls = []control{
	{
		name: "a commit before every vote is counted", proof: "TwoPhaseProof",
		lemma: "StepKeepsInvariant", goal: "counted = Participants",
		module: "TwoPhase", guard: `counted = Participants /\ Announce`, without: "Announce",
	},
	{
		name: "a careless peer", proof: "TwoPhaseCommitProof",
		lemma: "ParticipantKeepsInvariant", goal: `Stored /\ (/\ (Unstarted`,
		module:  "TwoPhaseCommit",
		guard:   `Enter(p, "refused", Forced) /\ Send({Vote(p, "no"), Abort(asker)})`,
		without: `Send({Abort(asker)}) /\ UNCHANGED participantVars`,
		restate: []string{
			`Writes(p, "refused") /\ Send({Vote(p, "no"), Abort(asker)})`, `SameRecords /\ Send({Abort(asker)})`,
			"<1>5 DEF AnswerPeer, AnswerUnvoted, Follows", "<1>4 DEF AnswerPeer, AnswerUnvoted, participantVars",
			"DEF Protocol, Writes", "DEF Protocol, Writes, SameRecords",
		},
	},
	{
		name: "probes that follow no edge", proof: "CMHStaticProof",
		lemma: "Spreading", goal: "waits[p]",
		module: "CMHStatic", guard: `q \in waits[p] \ Local[p]}`, without: `q \in Procs \ Local[p]}`,
	},
	{
		name: "a site that admits an attempt that has ended", proof: "LockingProof",
		lemma: "SitesAct", goal: "Admits(",
		module: "Locking", guard: `r.txn \notin s.ended`, without: "TRUE",
	},
	{
		name: "a probe without its second lap", proof: "CMHStepProof",
		lemma: "FirstLap", goal: "Justified(",
		module: "CMH", guard: "Validate(m.path, 1)", without: "Validate(m.path, Len(m.path))",
	},
	{
		name: "a home that confirms any wait", proof: "CentralStepProof",
		lemma: "ConfirmWaitKeeps", goal: "Fit(",
		module: "Central", guard: `Waits(m.wait) /\ HomeStep`, without: "HomeStep",
	},
}

var statement = regexp.MustCompile(`^(?:LEMMA|THEOREM|====)`)

// linesOf finds a lemma with its proof.
func linesOf(t *testing.T, text, lemma string) (first, last int) {
	t.Helper()
	lines := strings.Split(text, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return statement.MatchString(line) && strings.Contains(line, " "+lemma+" ==") })
	if start < 0 {
		t.Fatalf("there is no lemma %s", lemma)
	}
	return start + 1, start + 1 + slices.IndexFunc(lines[start+1:], statement.MatchString)
}

func TestEachProofFailsWithoutAGuardOfItsSpec(t *testing.T) {
	for _, c := range controls {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p, err := ReadProof(specs.Embedded(), c.proof)
			if err != nil {
				t.Fatal(err)
			}
			first, last := linesOf(t, p.Sources[c.proof+".tla"], c.lemma)
			file := c.module + ".tla"
			if n := strings.Count(p.Sources[file], c.guard); n != 1 {
				t.Fatalf("%s has %q %d times, not once", file, c.guard, n)
			}
			p.Sources = maps.Clone(p.Sources)
			p.Sources[file] = strings.Replace(p.Sources[file], c.guard, c.without, 1)
			lines := strings.Split(p.Sources[c.proof+".tla"], "\n")
			replacer := strings.NewReplacer(append([]string{c.guard, c.without}, c.restate...)...)
			for i := first - 1; i < last; i++ {
				lines[i] = replacer.Replace(lines[i])
			}
			p.Sources[c.proof+".tla"] = strings.Join(lines, "\n")
			out, err := realTLAPS(t).check(t.Context(), p, first, last)
			if err != nil || len(out.failed) == 0 {
				t.Errorf("%s is still proved, or TLAPS did not finish: %v", c.lemma, err)
			}
			for _, f := range out.failed {
				goal := strings.Join(strings.Fields(f.goal[max(strings.LastIndex(f.goal, "PROVE"), 0):]), " ")
				if !strings.Contains(goal, c.goal) {
					t.Errorf("%s.tla:%d fails for another reason: %s", c.proof, f.line, goal)
				}
			}
			t.Log(out.detail(c.proof))
		})
	}
}

func TestEveryProofOfATheoremHasAControl(t *testing.T) {
	names, err := Names(specs.Embedded())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		p, err := ReadProof(specs.Embedded(), name)
		if err != nil {
			t.Fatal(err)
		}
		hasControl := slices.ContainsFunc(controls, func(c control) bool { return c.proof == name || slices.Contains(p.Uses, c.proof) })
		if len(p.Theorems) > 0 && !hasControl {
			t.Errorf("%s has no control", name)
		}
	}
}
