package catalog

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/banksim"
	"github.com/lockstep/lockstep/internal/contention"
	"github.com/lockstep/lockstep/internal/lockserver"
	"github.com/lockstep/lockstep/internal/probing"
	"github.com/lockstep/lockstep/internal/transfers"
	"github.com/lockstep/lockstep/spec"
)

// SimulatedRule is a rule that needs more than a history, so only simulated runs have it.
type SimulatedRule struct {
	Rule       spec.Rule
	BrokenWhen string
}

// SimulatedRules lists what a run can break besides the rules of package spec.
func SimulatedRules() []SimulatedRule {
	return []SimulatedRule{
		{fuzz.Settling, "the system is still busy, or a client still waits, long after all was healed"},
		{fuzz.Panic, "a node panics"},
		{transfers.Conservation, "the banks end with more or less money than they began with"},
		{banksim.PreparedVictim, "a victim had begun to commit"},
		{lockserver.FairQueue, "a lock is granted ahead of an earlier request in conflict"},
		{lockserver.NeedlessWait, "a request waits with nobody in its way"},
		{probing.MessageBound, "a probe, query or reply crosses an edge twice, or follows no edge"},
		{contention.OldestSpared, "the oldest transaction of all is a victim"},
		{contention.LeakedLock, "a site ends with a lock that no home will release"},
		{contention.ProbeOnce, "a wait passes on one round of one initiator twice"},
		{contention.LatestReport, "the detector asks about an edge that the site's latest report lacks"},
	}
}
