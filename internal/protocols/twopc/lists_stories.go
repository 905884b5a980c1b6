package twopc

import (
	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// fracturedRead is the anomaly of a transaction that is seen in part.
const fracturedRead spec.Rule = "fractured-read"

// listStories show what two-phase commit gives and what it does not.
var listStories = []fuzz.Playable{
	lateCommitStory("atomic-not-isolated", "a commit is atomic, yet a reader that takes no locks sees it in part",
		false, isolation.ReadAtomic, fracturedRead),
	lateCommitStory("atomic-and-isolated", "a reader that takes locks is refused until the commit has reached every server",
		true, isolation.StrictSerializable),
}

// lateCommitStory has a reader come when a commit has reached one server and not the other.
func lateCommitStory(name, summary string, readsLock bool, level isolation.Level, breaks ...spec.Rule) fuzz.Playable {
	script := func(s *fuzz.Stage[listMessage, listRecord, twopc.Timer]) {
		keys := listKeys[:2]
		w := &listWorld{listCluster: s.Cluster, servers: bankNames[:2], keys: keys, lists: workload.NewLists(s.Run, level, keys)}
		writer, reader := w.addClient("alice"), w.addClient("bob")
		w.addServers(readsLock)
		readBoth := func() {
			w.begin(reader, workload.ListOp{Key: "x"}, workload.ListOp{Key: "y"})
			s.RunUntil(func() bool { return len(reader.queue) == 0 })
		}
		writer.queue = append(writer.queue, []workload.ListOp{{Key: "x", Append: 1}, {Key: "y", Append: 1}})

		s.Say("the list x is at K, and y at S; alice appends to both, and the history must be %s", level)
		lateCommit := s.Hold(coordinator, "S", "COMMIT alice")
		s.Flush()
		s.Say("the commit has reached K, and is still on its way to S; bob reads both lists")
		readBoth()
		s.Say("the commit reaches S, as two-phase commit promises; bob reads again")
		lateCommit.Lift()
		s.Flush()
		readBoth()
	}
	return fuzz.Scenario[listMessage, listRecord, twopc.Timer]{Name: name, Summary: summary, Breaks: breaks, Script: script}
}
