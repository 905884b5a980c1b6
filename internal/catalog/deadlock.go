package catalog

import (
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/deadlock"
)

func init() {
	registerDeadlockModel(deadlock.CMH, "Chandy-Misra-Haas probes with a validating lap",
		Setting{Name: "rounds", Summary: "rounds of probes that each wait may start", Default: 1, Min: 1, Max: 4})
	registerDeadlockModel(deadlock.CMHPlain, "textbook Chandy-Misra-Haas under aborts, which sees phantoms")
	registerDeadlockModel(deadlock.Central, "a central deadlock detector that confirms each cycle")
	registerDeadlockModel(deadlock.CentralPlain, "a central deadlock detector that believes its reports, and sees phantoms")
}

func registerDeadlockModel(protocol deadlock.Protocol, summary string, more ...Setting) {
	registerModel(Model{
		Name:    string(protocol),
		Summary: summary,
		Size:    Setting{Summary: "transactions", Default: 2, Min: 2, Max: deadlock.MaxTransactions},
		Settings: append([]Setting{
			{Name: "shape", Summary: "0 a ring of sites, 1 upgrades of one lock, 2 a reader behind a writer", Max: int(deadlock.Queue)},
			{Name: "aborts", Summary: "transactions that may give up", Default: 1, Max: deadlock.MaxFaults},
			{Name: "timeouts", Summary: "waits that may be cancelled", Max: deadlock.MaxFaults},
			{Name: "crashes", Summary: "crashes", Max: deadlock.MaxFaults},
			{Name: "crashing", Summary: "which may crash: 0 any node, 1 homes, 2 sites, 3 the central detector", Max: int(deadlock.Detector)},
			{Name: "losses", Summary: "messages lost for good, which only liveness notices", Max: deadlock.MaxFaults},
			{Name: "retries", Summary: "retries of each transaction", Max: deadlock.MaxFaults},
			{Name: "liveness", Summary: "1 checks that every transaction ends", Max: 1},
		}, more...),
		New: func(n int, set Settings) (model.Explorable, error) {
			return deadlock.New(protocol, deadlock.Options{
				Transactions: n, Shape: deadlock.Shape(set["shape"]), Retries: set["retries"], Rounds: set["rounds"],
				Aborts: set["aborts"], Timeouts: set["timeouts"], Crashes: set["crashes"], Losses: set["losses"],
				Crashing: deadlock.Role(set["crashing"]), Liveness: set["liveness"] == 1,
			})
		},
	})
}
