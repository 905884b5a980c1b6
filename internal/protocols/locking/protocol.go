// Package locking puts ref/locking under the explorer and the simulator, with any
// deadlock detector. Packages cmh and central each supply a [Detector], and get
// their models, simulated systems and stories from it.
package locking

import (
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/model"
)

// Protocol is two-phase locking across nodes. It runs only with a detector, so all
// that it has of its own are the rules that every detector must keep.
var Protocol = catalog.Protocol{
	Name: "locking",
	Rules: []catalog.SimulatedRule{
		{Rule: OldestSpared, BrokenWhen: "the oldest transaction of all is a victim"},
		{Rule: LeakedLock, BrokenWhen: "a site ends with a lock that no home will release"},
	},
}

// RealDeadlocks lists the counters that a campaign must reach to have tested a detector.
var RealDeadlocks = []string{"history: deadlock", "history: victim", "fault: crash"}

// Model returns the detector's models, with any settings of its own.
func (d Detector) Model(more ...catalog.Setting) catalog.Model {
	return catalog.Model{
		Name:    d.Name,
		Summary: d.Summary,
		Size:    catalog.Setting{Summary: "transactions", Default: 2, Min: 2, Max: MaxTransactions},
		Settings: append([]catalog.Setting{
			{Name: "shape", Summary: "0 a ring of sites, 1 upgrades of one lock, 2 a reader behind a writer", Max: int(Queue)},
			{Name: "aborts", Summary: "transactions that may give up", Default: 1, Max: MaxFaults},
			{Name: "timeouts", Summary: "waits that may be cancelled", Max: MaxFaults},
			{Name: "crashes", Summary: "crashes", Max: MaxFaults},
			{Name: "crashing", Summary: "which may crash: 0 any node, 1 homes, 2 sites, 3 the central detector", Max: int(CentralDetector)},
			{Name: "losses", Summary: "messages lost for good, which only liveness notices", Max: MaxFaults},
			{Name: "retries", Summary: "retries of each transaction", Max: MaxFaults},
			{Name: "liveness", Summary: "1 checks that every transaction ends", Max: 1},
		}, more...),
		New: func(n int, set catalog.Settings) (model.Explorable, error) {
			return NewModel(d, ModelOptions{
				Transactions: n, Shape: Shape(set["shape"]), Retries: set["retries"], Rounds: set["rounds"],
				Aborts: set["aborts"], Timeouts: set["timeouts"], Crashes: set["crashes"], Losses: set["losses"],
				Crashing: Role(set["crashing"]), Liveness: set["liveness"] == 1,
			})
		},
	}
}
