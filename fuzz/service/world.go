package service

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/fuzz/service/internal/disk"
	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// world is one run. A step wakes some goroutines, waits until all are blocked again,
// and then performs the effects that they have recorded. Only the simulator's
// goroutine changes the world.
type world struct {
	cluster  *Cluster
	sim      driver.Simulator
	began    time.Time
	machines []*machine
	// messages is indexed by the numbers that the simulator knows them by.
	messages   []envelope
	transcript []entry
	// channels counts the HTTP exchanges and the connections so far.
	channels int
	// activity is signalled when a node records an effect.
	activity     chan struct{}
	healed       atomic.Bool
	recordsStory bool
	// consulted wakes the clients that wait for the simulator.
	consulted []chan struct{}
	// logMap is nil unless log lines are events.
	logMap      *logmap.Map
	mappedALine bool

	faultSettings
	progress
}

// faultSettings is how one run's faults behave. The zero value is the simplest.
type faultSettings struct {
	// stride is the least time that a timeout step of the faulty phase lets pass. Without
	// it, a long timeout would seldom run out in a service that also has a fast ticker.
	stride time.Duration
	// cutsOff makes half of a lost message arrive.
	cutsOff bool
	// reframesWrites makes the writes to a stream arrive joined and in parts. It is off in most runs,
	// since a request that arrives together with its cancellation makes a server's goroutines race.
	reframesWrites bool
	// eagerStreams lets what is written to a connection leave before a sync in the same step. It is
	// off in most runs, since a writer goroutine, such as gRPC's, races with the one that syncs.
	eagerStreams bool
	// closesOnCrash ends a dead process's connections as a close would, as the kernel does after kill -9.
	// Otherwise they are reset, as when the machine has restarted.
	closesOnCrash bool
	damageSeed    uint64
	// failingServer and failingOp pick the write or sync that fails, if failingOp is not 0.
	failingServer, failingOp int
	dropsOnFailedSync        bool
	// lateServers has a bit for each server whose first start is a step of the faulty phase.
	// Only then can a crash fall in the code that sets up an empty disk.
	lateServers int
}

const lateServerBits = 8

var strides = []time.Duration{0, 0, 0, 0, 0, 100 * time.Millisecond, time.Second, 3 * time.Second}

func drawFaultSettings(r *fuzz.Run) faultSettings {
	w := faultSettings{
		stride:            strides[r.Draw(len(strides))],
		cutsOff:           r.Draw(4) == 3,
		reframesWrites:    r.Draw(8) == 7,
		eagerStreams:      r.Draw(4) == 3,
		damageSeed:        uint64(r.Draw(256)),
		failingServer:     r.Draw(256),
		dropsOnFailedSync: r.Draw(2) == 1,
	}
	// Half of the runs have no disk error.
	if op := r.Draw(64); op < 32 {
		w.failingOp = op
	}
	if late, servers := r.Draw(4) == 3, r.Draw(1<<lateServerBits); late {
		w.lateServers = servers
	}
	w.closesOnCrash = r.Draw(2) == 1
	return w
}

type role uint8

const (
	roleServer role = iota
	roleClient
	roleAudit
)

// machine is what outlives the crashes of a node.
type machine struct {
	name spec.Node
	// number is the simulator's.
	number int
	role   role
	main   Main
	disk   disk.Disk
	// untilDiskError counts down the writes and syncs. The one that takes it to 0 fails.
	untilDiskError atomic.Int64
	crashes        uint64
	startsLate     bool
	// node is the running process, or nil.
	node *Node
	// restartAt, unless it is zero, is when a process that has exited with lastExit starts again.
	restartAt time.Time
	lastExit  error
	// healedRecords counts a client's calls of Record since the faults were healed.
	healedRecords int
	// returned means that a client or audit is done.
	returned bool
}

func newWorld(r *fuzz.Run, sim driver.Simulator, maps *logMaps) *world {
	w := &world{sim: sim, began: time.Now(), activity: make(chan struct{}, 1), recordsStory: r.RecordsStory(), faultSettings: drawFaultSettings(r)}
	w.cluster = &Cluster{Run: r, ProgressTimeout: defaultProgressTimeout, world: w, logMaps: maps}
	return w
}

func (w *world) add(name spec.Node, role role, main Main) {
	w.machines = append(w.machines, &machine{name: name, number: w.sim.AddNode(name, role != roleServer), role: role, main: main})
}

func (w *world) finishSetup() {
	c := w.cluster
	// The simulator's own use of Quiet needs timers that it can see.
	w.quiet, w.patience, c.Quiet = c.Quiet, c.Patience, 0
	servers := slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return m.role != roleServer })
	if c.DiskErrors && len(servers) > 0 {
		failing := servers[w.failingServer%len(servers)]
		failing.untilDiskError.Store(int64(w.failingOp))
		failing.disk.DropsOnFailedSync = w.dropsOnFailedSync
	}
	for i, server := range servers {
		server.startsLate = w.lateServers&(1<<(i%lateServerBits)) != 0
	}
	w.sim.SetClock(true)
}

func (w *world) machine(number int) *machine { return w.machines[number-w.machines[0].number] }

// resolve returns the machine that a host name means to from, or nil.
func (w *world) resolve(from *machine, host string) *machine {
	for _, m := range w.machines {
		if string(m.name) == host {
			return m
		}
	}
	if slices.Contains([]string{"", "localhost", "127.0.0.1", "::1"}, host) {
		return from
	}
	return nil
}

// message is a message in flight.
type message interface {
	// arrive may wake goroutines, and lose must not.
	arrive()
	lose()
	String() string
}

type envelope struct {
	from, to *machine
	message
}

func (w *world) send(from, to *machine, m message, delivery driver.Delivery) {
	w.messages = append(w.messages, envelope{from, to, m})
	w.sim.Send(from.number, to.number, len(w.messages)-1, delivery)
}

// notice is how one end of an exchange or connection learns that the other is gone.
// It can be late but is never lost, since TCP's keep-alive would notice in the end.
type notice struct {
	text   string
	effect func()
}

func (n notice) arrive()        { n.effect() }
func (n notice) lose()          {}
func (n notice) String() string { return n.text }

func (w *world) notify(from, to *machine, text string, effect func()) {
	w.send(from, to, notice{text, effect}, driver.ExactlyOnce)
}

func (w *world) Start(number int) {
	switch m := w.machine(number); {
	case m.startsLate:
		m.startsLate = false
		w.sim.LeaveDown(number)
		w.tell(story.Note, m, lazy(func() string { return "is down, with an empty disk" }))
	case m.role != roleAudit:
		if m.crashes > 0 {
			w.transcribe(story.Restart, m, nil, noText)
		}
		w.boot(m)
		w.endStep()
	}
}

func (w *world) boot(m *machine) {
	m.restartAt = time.Time{}
	m.node = startNode(w, m)
	w.letRun()
	w.performAll(m)
}

func (w *world) Receive(message int) {
	e := w.messages[message]
	w.transcribe(story.Deliver, e.to, e.from, e.message)
	e.arrive()
	w.letRun()
	w.performAll(e.to)
	w.endStep()
}

func (w *world) Lose(message int) {
	e := w.messages[message]
	w.transcribe(story.Lose, e.to, e.from, e.message)
	e.lose()
}

func (w *world) MessageText(message int) string { return w.messages[message].String() }

// minStep is the least time that a step takes. It keeps timers that are set in different
// steps from running out at the same instant, where Go would pick their order at random.
const minStep = 1009 * time.Nanosecond

// letRun returns when every goroutine is blocked, and the clock has caught up with the simulator's.
func (w *world) letRun() {
	synctest.Sleep(max(w.cluster.Now()-time.Since(w.began), 0) + minStep)
	w.sim.SetNow(time.Since(w.began))
}

// longestWait is how much time one timeout step lets pass if no node does anything.
const longestWait = 10 * time.Second

func (w *world) PassTime() {
	began := time.Now()
	w.sim.SetNow(began.Sub(w.began))
	deadline := began.Add(longestWait)
	for _, m := range w.machines {
		if !m.restartAt.IsZero() && m.restartAt.Before(deadline) {
			deadline = m.restartAt
		}
	}
	eventful := false
	for since := began; ; since = time.Now() {
		woken := w.sleepUntilActivity(deadline)
		if woken == nil {
			w.performAll(nil)
			eventful = w.restartExited() || eventful
			break
		}
		eventful = true
		w.sim.HandStepTo(woken.number)
		waited := time.Since(since)
		w.tell(story.Timeout, woken, lazy(func() string { return "after " + waited.Round(time.Millisecond).String() }))
		w.performAll(woken)
		if w.cluster.Halted() || w.healed.Load() || time.Since(began) >= w.stride {
			break
		}
	}
	w.timePassed(eventful)
	w.endStep()
}

// sleepUntilActivity returns the first machine to record an effect, or nil at the deadline.
func (w *world) sleepUntilActivity(deadline time.Time) *machine {
	select {
	case <-w.activity:
	default:
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case <-w.activity:
	case <-timer.C:
	}
	w.letRun()
	for _, m := range w.machines {
		if m.node != nil && m.node.hasActed() {
			return m
		}
	}
	return nil
}

// restartDelay is how long a supervisor takes to restart a process that has exited.
const restartDelay = time.Second

// exit ends a process whose main has failed. Its machine stays up, so the disk loses nothing.
func (w *world) exit(m *machine, err error) {
	m.restartAt, m.lastExit = time.Now().Add(restartDelay), err
	w.cluster.Count("service: process exited")
	w.tell(story.Crash, m, lazy(func() string { return "as its main returns: " + err.Error() }))
	w.kill(m)
}

func (w *world) restartExited() (restarted bool) {
	for _, m := range w.machines {
		if !m.restartAt.IsZero() && !m.restartAt.After(time.Now()) {
			w.sim.HandStepTo(m.number)
			w.tell(story.Restart, m, noText)
			w.boot(m)
			return true
		}
	}
	return false
}

func (w *world) Unforced(number int) int {
	if w.machine(number).disk.Dirty() {
		return int(disk.Scatter)
	}
	return 0
}

func (w *world) Crash(number, keep int) {
	m := w.machine(number)
	m.crashes++
	m.restartAt = time.Time{}
	losses := m.disk.Crash(disk.Damage(keep), rand.New(rand.NewPCG(w.damageSeed, m.crashes)))
	w.sim.CountLost(len(losses))
	cached := m.disk.Dirty()
	w.tell(story.Crash, m, lazy(func() string {
		if cached {
			return "but its unsynced data stays in the page cache"
		}
		var parts []string
		for _, loss := range losses {
			parts = append(parts, "losing "+loss.String())
		}
		return strings.Join(parts, ", ")
	}))
	w.kill(m)
}

// kill cuts a process off from the world, and has its peers find out.
func (w *world) kill(m *machine) {
	n := m.node
	if n == nil {
		return
	}
	m.node = nil
	w.sim.Emit(m.number, spec.Event{Kind: spec.EventCrash})
	n.stop()
	for _, open := range n.channels {
		open.orphan()
	}
	synctest.Wait()
}

func (w *world) shutDown() {
	for _, m := range w.machines {
		if m.node != nil {
			m.node.stop()
		}
	}
	time.Sleep(shutdownGrace)
}
