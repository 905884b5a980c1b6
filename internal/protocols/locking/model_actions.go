package locking

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/locking"
)

var timerActions = map[locking.TimerKind]string{
	locking.ResendRequest: "SendRequest", locking.ResendRelease: "SendRelease", locking.ResendPurge: "SendPurge",
	locking.WaitTimeout: "TimeOut", locking.GiveUp: "GiveUp",
}

// nameActions numbers the actions that the options allow, so that one never
// taken is worth a warning.
func (s *lockingModel) nameActions() []string {
	names := append([]string{"Acquire", "Answered", "Release"}, s.detector.Actions...)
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

func (s *lockingModel) mayCrash(role Role) bool {
	return s.Crashes > 0 && (s.Crashing == AnyNode || s.Crashing == role)
}

func (s *lockingModel) label(before, _ *view, in input) (model.Action, bool) {
	action, allowed := s.actions[s.actionName(in)]
	return action, allowed && (in.Kind != cluster.Crash || s.mayCrash(before.role))
}

func (s *lockingModel) actionName(in input) string {
	switch in.Kind {
	case cluster.Timeout:
		return cmp.Or(timerActions[in.Timer.Kind], s.detector.Actions[0])
	case cluster.Crash:
		return "Crash"
	case cluster.Restart:
		return "Recover"
	case cluster.Lose:
		return "Lose"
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
	}
	return s.detector.ActionOf(in.Message)
}
