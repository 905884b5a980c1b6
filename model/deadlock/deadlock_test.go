package deadlock

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/lock"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func explore(t *testing.T, m *model.Model[state], err error) model.Result {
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
		protocol Protocol
		options  Options
	}{
		{CMH, Options{Transactions: 4, Rounds: 1, Aborts: 1}},
		{CMH, Options{Transactions: 2, Rounds: 1, Timeouts: 1, Liveness: true}},
		{CMH, Options{Transactions: 2, Rounds: 1, Crashes: 1}},
		{Central, Options{Transactions: 2, Timeouts: 1}},
		{Central, Options{Transactions: 2, Crashes: 1, Crashing: Sites}},
	} {
		m, err := New(c.protocol, c.options)
		if result := explore(t, m, err); result.Verdict != spec.Valid || len(result.NeverTaken()) > 0 {
			t.Errorf("%s %+v: %v, with %v never taken", c.protocol, c.options, result.Verdict, result.NeverTaken())
		}
	}
}

func TestOneAbortGivesEachTextbookDetectorAPhantom(t *testing.T) {
	for _, protocol := range []Protocol{CMHPlain, CentralPlain} {
		m, err := New(protocol, Options{Transactions: 2, Aborts: 1})
		if v := explore(t, m, err).Violation; v == nil || v.Property != "NoPhantom" {
			t.Errorf("%s: violation %+v, want NoPhantom", protocol, v)
		}
	}
}

// unreleasing is a site that never hears a release.
type unreleasing struct{ *locking.Site }

func (u unreleasing) Receive(from spec.Node, message locking.Message, out locking.Effects) {
	if _, release := message.(locking.Release); !release {
		u.Site.Receive(from, message, out)
	}
}

func TestTerminationFailsIfAVictimKeepsItsLocks(t *testing.T) {
	s, err := newSystem(CMH, Options{Transactions: 2, Rounds: 1, Liveness: true})
	if err != nil {
		t.Fatal(err)
	}
	m, err := s.build(func(name spec.Node) locking.Node {
		if site, ok := s.newNode(name).(*locking.Site); ok {
			return unreleasing{site}
		}
		return s.newNode(name)
	})
	if v := explore(t, m, err).Violation; v == nil || v.Property != "Termination" {
		t.Errorf("violation %+v, want Termination", v)
	}
}

// No input makes a lock table grant both, so the holders are made up.
func TestMutualExclusionFailsForAWriterBesideAReader(t *testing.T) {
	reader, writer := lock.Request{Mode: spec.S}, lock.Request{Mode: spec.X}
	if !clash([]lock.Request{reader, writer}) || clash([]lock.Request{reader, reader}) || clash([]lock.Request{writer}) {
		t.Fail()
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"must be 2 to 4":      {Transactions: 5},
		"takes 3":             {Transactions: 2, Shape: Queue},
		"the limit is 7":      {Transactions: 2, Aborts: 8},
		"no central detector": {Transactions: 2, Crashing: Detector},
	} {
		if _, err := New(CMH, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q", options, err, want)
		}
	}
}
