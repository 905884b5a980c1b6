package deadlock

import (
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/cluster"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
)

var detectorActions = map[Protocol][]string{
	CMH:          {"StartRound", "SiteProbe", "HomeProbe", "SiteValidate", "HomeValidate"},
	CMHPlain:     {"StartRound", "SiteProbe", "HomeProbe"},
	Central:      {"Report", "MergeReport", "ConfirmEdge", "ConfirmWait", "CountConfirmed", "Kill"},
	CentralPlain: {"Report", "MergeReport", "Kill"},
}

var timerActions = map[locking.TimerKind]string{
	locking.ResendRequest: "SendRequest", locking.ResendRelease: "SendRelease", locking.ResendPurge: "SendPurge",
	locking.WaitTimeout: "TimeOut", locking.GiveUp: "GiveUp", cmh.Round: "StartRound", central.Tick: "Report",
}

// nameActions numbers the actions that the options allow, so that one never
// taken is worth a warning.
func (s *system) nameActions() []string {
	names := append([]string{"Acquire", "Answered", "Release"}, detectorActions[s.protocol]...)
	allow := func(allowed bool, more ...string) {
		if allowed {
			names = append(names, more...)
		}
	}
	allow(s.Aborts > 0, "GiveUp")
	allow(s.Timeouts > 0, "TimeOut", "Cancel")
	allow(s.Crashes > 0, "Crash", "Recover")
	allow(s.mayCrash(Sites), "Restarted")
	allow(s.mayCrash(Homes), "Purge")
	allow(s.Losses > 0, "Lose", "SendRequest", "SendRelease")
	allow(s.Losses > 0 && s.mayCrash(Homes), "SendPurge")
	s.actions = map[string]model.Action{}
	for i, name := range names {
		s.actions[name] = model.Action(i)
	}
	return names
}

func (s *system) mayCrash(role Role) bool {
	return s.Crashes > 0 && (s.Crashing == AnyNode || s.Crashing == role)
}

func (s *system) label(before, _ *view, in input) (model.Action, bool) {
	action, allowed := s.actions[actionName(in)]
	return action, allowed && (in.Kind != cluster.Crash || s.mayCrash(before.role))
}

func actionName(in input) string {
	switch in.Kind {
	case cluster.Timeout:
		return timerActions[in.Timer.Kind]
	case cluster.Crash:
		return "Crash"
	case cluster.Restart:
		return "Recover"
	case cluster.Lose:
		return "Lose"
	}
	part := "Home"
	if locking.ForSite(in.Message) {
		part = "Site"
	}
	switch in.Message.(type) {
	case locking.Acquire:
		return "Acquire"
	case locking.Cancel:
		return "Cancel"
	case locking.Release:
		return "Release"
	case locking.Purge:
		return "Purge"
	case locking.Granted, locking.Cancelled:
		return "Answered"
	case locking.Restarted:
		return "Restarted"
	case cmh.Probe, cmh.PlainProbe:
		return part + "Probe"
	case cmh.Validate:
		return part + "Validate"
	case central.Report:
		return "MergeReport"
	case central.ConfirmEdge:
		return "ConfirmEdge"
	case central.ConfirmWait:
		return "ConfirmWait"
	case central.Confirmed:
		return "CountConfirmed"
	default:
		return "Kill"
	}
}
