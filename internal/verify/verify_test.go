package verify

import (
	"context"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/protocols"
	"github.com/lockstep/lockstep/spec"
)

func verdicts(ctx context.Context, t *testing.T, evidence ...Evidence) (all []spec.Verdict) {
	t.Helper()
	for row, err := range Gather(ctx, []Claim{{Evidence: evidence}}) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, row.Verdict)
	}
	return all
}

func TestEvidenceConfirmsOnlyWhatIsClaimed(t *testing.T) {
	for name, test := range map[string]struct {
		evidence Evidence
		want     spec.Verdict
	}{
		"a sound model holds":           {explored("twophase", nil, false, "", holds), spec.Valid},
		"a sound model does not fail":   {explored("twophase", nil, false, "", "Agreement"), spec.Invalid},
		"a faulty model fails":          {explored("strawman", nil, false, "", "Agreement"), spec.Valid},
		"a faulty model does not hold":  {explored("strawman", nil, false, "", holds), spec.Invalid},
		"it fails no other way":         {explored("strawman", nil, false, "", "Forgetting"), spec.Invalid},
		"a sound system holds":          {fuzzed("2pc", 10, holds), spec.Valid},
		"a sound system does not fail":  {fuzzed("2pc", 10, spec.Validity), spec.Invalid},
		"a faulty system fails":         {fuzzed("strawman", 100, spec.Validity), spec.Valid},
		"a faulty system does not hold": {fuzzed("strawman", 100, holds), spec.Invalid},
		"idle runs show nothing":        {fuzzed("2pc", 10, holds, "history: deadlock"), spec.Undecided},
		"a mirror agrees":               {mirrored("strawman"), spec.Valid},
	} {
		if got := verdicts(t.Context(), t, test.evidence); got[0] != test.want {
			t.Errorf("%s: got %v, want %v", name, got[0], test.want)
		}
	}
}

func TestInterruptedEvidenceIsUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	interrupt := func(context.Context) (Finding, error) {
		cancel()
		return Finding{Verdict: spec.Valid}, nil
	}
	if got := verdicts(ctx, t, interrupt); !slices.Equal(got, []spec.Verdict{spec.Undecided}) {
		t.Errorf("got %v", got)
	}
}

func TestEveryModelAndSystemHasAClaim(t *testing.T) {
	var names []string
	for _, m := range protocols.All.Models() {
		names = append(names, m.Name)
	}
	for _, system := range protocols.All.Systems() {
		names = append(names, system.About().Name)
	}
	for _, name := range names {
		if !slices.Contains(Protocols(), name) {
			t.Errorf("verify says nothing of %s", name)
		}
	}
}
