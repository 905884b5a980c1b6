package locking_test

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/internal/protocols/central"
	"github.com/lockstep/lockstep/internal/protocols/cmh"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/lock"
	reflocking "github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func explore(t *testing.T, m *model.Model[cluster.State], err error) model.Result {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	result, err := m.Explore(t.Context(), model.Options{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSoundDetectorsHoldAndTakeEveryAction(t *testing.T) {
	for _, c := range []struct {
		protocol locking.Detector
		options  locking.ModelOptions
	}{
		{cmh.ValidatedProbes, locking.ModelOptions{Transactions: 4, Rounds: 1, Aborts: 1}},
		{cmh.ValidatedProbes, locking.ModelOptions{Transactions: 2, Rounds: 1, Timeouts: 1, Liveness: true}},
		{cmh.ValidatedProbes, locking.ModelOptions{Transactions: 2, Rounds: 1, Crashes: 1}},
		{central.ConfirmedReports, locking.ModelOptions{Transactions: 2, Timeouts: 1}},
		{central.ConfirmedReports, locking.ModelOptions{Transactions: 2, Crashes: 1, Crashing: locking.Sites}},
	} {
		m, err := locking.NewModel(c.protocol, c.options)
		if result := explore(t, m, err); result.Verdict != spec.Valid || len(result.NeverTaken()) > 0 {
			t.Errorf("%s %+v: %v, with %v never taken", c.protocol.Name, c.options, result.Verdict, result.NeverTaken())
		}
	}
}

func TestOneAbortGivesEachTextbookDetectorAPhantom(t *testing.T) {
	for _, protocol := range []locking.Detector{cmh.PlainProbes, central.PlainReports} {
		m, err := locking.NewModel(protocol, locking.ModelOptions{Transactions: 2, Aborts: 1})
		if v := explore(t, m, err).Violation; v == nil || v.Property != "NoPhantom" {
			t.Errorf("%s: violation %+v, want NoPhantom", protocol.Name, v)
		}
	}
}

// unreleasing is a site that never hears a release.
type unreleasing struct{ *reflocking.Site }

func (u unreleasing) Receive(from spec.Node, message reflocking.Message, out reflocking.Effects) {
	if _, release := message.(reflocking.Release); !release {
		u.Site.Receive(from, message, out)
	}
}

func TestTerminationFailsIfAVictimKeepsItsLocks(t *testing.T) {
	m, err := locking.NewModelWithSites(cmh.ValidatedProbes, locking.ModelOptions{Transactions: 2, Rounds: 1, Liveness: true},
		func(site *reflocking.Site) reflocking.Node { return unreleasing{site} })
	if v := explore(t, m, err).Violation; v == nil || v.Property != "Termination" {
		t.Errorf("violation %+v, want Termination", v)
	}
}

// No input makes a lock table grant both, so the holders are made up.
func TestMutualExclusionFailsForAWriterBesideAReader(t *testing.T) {
	reader, writer := lock.Request{Mode: spec.S}, lock.Request{Mode: spec.X}
	if !locking.HoldersConflict([]lock.Request{reader, writer}) || locking.HoldersConflict([]lock.Request{reader, reader}) || locking.HoldersConflict([]lock.Request{writer}) {
		t.Fail()
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]locking.ModelOptions{
		"must be 2 to 4":      {Transactions: 5},
		"takes 3":             {Transactions: 2, Shape: locking.Queue},
		"the limit is 7":      {Transactions: 2, Aborts: 8},
		"no central detector": {Transactions: 2, Crashing: locking.CentralDetector},
	} {
		if _, err := locking.NewModel(cmh.ValidatedProbes, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q", options, err, want)
		}
	}
}
