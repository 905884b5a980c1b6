package tlaps

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// control takes one guard out of a spec. A proof that survived it would not be about that guard.
type control struct {
	name, proof string
	// lemma is where the proof must fail.
	lemma          string
	module         string
	guard, without string
}

var controls = []control{}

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
			out, err := realTLAPS(t).check(t.Context(), p, first, last)
			if err != nil || len(out.failed) == 0 {
				t.Errorf("%s is still proved, or TLAPS did not finish: %v", c.lemma, err)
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
