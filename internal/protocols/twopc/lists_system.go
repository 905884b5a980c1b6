package twopc

import (
	"slices"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

type (
	listMessage = twopc.Message[listWork]
	listRecord  = twopc.Record[listWork]
	listEffects = twopc.Effects[listWork]
	listCluster = fuzz.Cluster[listMessage, listRecord, twopc.Timer]
)

// The list-append systems. Both commit atomically. Only locks held by readers add isolation.
var (
	LockedReads = listSystem("2pc-append", "list-append transactions whose reads take locks; strictly serializable",
		true, isolation.StrictSerializable)
	UnlockedReads = listSystem("2pc-unlocked-reads", "the same with reads that take no locks, judged as read-atomic; it must fail",
		false, isolation.ReadAtomic)
)

var listKeys = []string{"x", "y", "z"}

func listSystem(name, summary string, readsLock bool, level isolation.Level) fuzz.System[listMessage, listRecord, twopc.Timer] {
	return fuzz.System[listMessage, listRecord, twopc.Timer]{Name: name, Summary: summary, Setup: func(c *listCluster) {
		servers := bankNames[:2+c.Draw(2)]
		keys := listKeys[:2+c.Draw(2)]
		w := &listWorld{listCluster: c, servers: servers, keys: keys, lists: workload.NewLists(c.Run, level, keys)}
		for _, name := range clientNames[:2+c.Draw(3)] {
			w.addClient(name)
		}
		w.addServers(readsLock)
		for range c.Length() {
			for _, client := range w.clients {
				for range 1 + c.Draw(2) {
					client.queue = append(client.queue, w.lists.Draw())
				}
			}
		}
		w.requireProgress()
	}}
}

// listWorld is a coordinator, the servers of some lists, and their clients.
type listWorld struct {
	*listCluster
	// Key i is at server i modulo the number of servers.
	servers []spec.Node
	keys    []string
	lists   *workload.Lists
	clients []*listClient
}

func (w *listWorld) serverOf(key string) spec.Node {
	return w.servers[slices.Index(w.keys, key)%len(w.servers)]
}

func (w *listWorld) addServers(readsLock bool) {
	w.Add(coordinator, func() twopc.Node[listWork] { return twopc.NewCoordinator[listWork](coordinator, twopc.Timeouts{}) })
	for _, name := range w.servers {
		w.Add(name, func() twopc.Node[listWork] {
			return twopc.NewParticipant[listWork](name, newListStore(readsLock), twopc.Timeouts{})
		})
	}
}

func (w *listWorld) addClient(name spec.Node) *listClient {
	c := &listClient{Client: twopc.NewClient[listWork](name, coordinator, twopc.Timeouts{}), name: name, number: len(w.clients), world: w}
	w.clients = append(w.clients, c)
	w.AddSteady(name, c)
	return c
}

// begin has an idle client run a transaction.
func (w *listWorld) begin(c *listClient, ops ...workload.ListOp) {
	c.queue = append(c.queue, ops)
	w.Wake(c.name, pauseTimer, 0)
}

// finalTries allows for a client that has yet to learn of the coordinator's restart.
const finalTries = 3

// requireProgress checks that a last transaction on every list commits. It reads them all, too.
func (w *listWorld) requireProgress() {
	client, tries := w.clients[0], 0
	w.OnSettled(func() bool {
		switch {
		case tries > 0 && client.Result().Outcome == spec.Commit:
			return false
		case tries == finalTries:
			w.Violate(workload.Progress, "with all faults healed, a transaction on every list fails %d times", tries)
			return false
		}
		tries++
		w.begin(client, w.lists.Final()...)
		return true
	})
}

// listClient runs its transactions one after another, each with one retry.
type listClient struct {
	*twopc.Client[listWork]
	name   spec.Node
	number int
	world  *listWorld
	// queue begins with the transaction under way, if waiting is set. call is its number in the history.
	queue   [][]workload.ListOp
	waiting bool
	call    int
}

func (c *listClient) Recover(log []listRecord, out listEffects) {
	c.Client.Recover(log, out)
	c.proceed(out)
}

func (c *listClient) Receive(from spec.Node, m listMessage, out listEffects) {
	c.Client.Receive(from, m, out)
	c.proceed(out)
}

func (c *listClient) Timeout(timer twopc.Timer, out listEffects) {
	c.Client.Timeout(timer, out)
	c.proceed(out)
}

// proceed records the transaction under way if it has ended, and then submits the next.
func (c *listClient) proceed(out listEffects) {
	if result := c.Result(); c.waiting && result.Outcome != 0 {
		c.finish(result)
	}
	if c.waiting || len(c.queue) == 0 {
		return
	}
	var branches []twopc.Branch[listWork]
	for _, server := range c.world.servers {
		work := slices.DeleteFunc(slices.Clone(c.queue[0]), func(op workload.ListOp) bool { return c.world.serverOf(op.Key) != server })
		if len(work) > 0 {
			branches = append(branches, twopc.Branch[listWork]{Node: server, Work: work})
		}
	}
	c.call, c.waiting = c.world.lists.Call(c.number, c.queue[0]), true
	c.Submit(branches, 1, out)
}

func (c *listClient) finish(result twopc.Result[listWork]) {
	ops := slices.Clone(c.queue[0])
	if result.Outcome == spec.Commit {
		done := map[spec.Node]listWork{}
		for _, b := range result.Branches {
			done[b.Node] = b.Work
		}
		for i, op := range ops {
			server := c.world.serverOf(op.Key)
			ops[i], done[server] = done[server][0], done[server][1:]
		}
		c.world.Say("%s, who is process %d, has committed: %v", c.name, c.number, listWork(ops))
	}
	c.world.lists.Return(c.call, result.Outcome, ops)
	c.queue, c.waiting = c.queue[1:], false
}
