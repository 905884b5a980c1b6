package locking

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// OldestSpared is broken if the oldest transaction of all is a victim, so that
// one that is retried with its age might never finish.
const OldestSpared spec.Rule = "oldest-spared"

const (
	waitCancelled   = "wait cancelled"
	homeCrashed     = "crash of a home"
	siteCrashed     = "crash of a site"
	detectorCrashed = "crash of the detector"
)

func countEvents(c *Cluster, w workload) {
	c.OnEvent(func(e spec.Event) {
		switch {
		case e.Kind == spec.EventCancel:
			c.Count(waitCancelled)
		case e.Kind != spec.EventCrash:
		case e.Node == DetectorNode:
			c.Count(detectorCrashed)
		case slices.Contains(w.sites, e.Node):
			c.Count(siteCrashed)
		default:
			c.Count(homeCrashed)
		}
	})
}

func watchOldest(c *Cluster, w workload) {
	oldest := string(w.homes[0].programs[0].Name)
	c.OnEvent(func(e spec.Event) {
		if e.Kind != spec.EventVictim {
			return
		}
		// An attempt's name is its program's, with a suffix after a retry or a crash.
		if suffix, ok := strings.CutPrefix(string(e.Txn), oldest); ok && (suffix == "" || suffix[0] == '.' || suffix[0] == '@') {
			c.Violate(OldestSpared, "%s is a victim, though no transaction is older", e.Txn)
		}
	})
}
