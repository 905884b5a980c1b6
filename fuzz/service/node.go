package service

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/spf13/afero"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/fuzz/service/internal/disk"
	"github.com/lockstep/lockstep/spec"
)

// Node is one process, from its start to its crash, and its way to the network, the disk
// and the history. After the crash it reaches none of them. Its methods are safe for concurrent use.
type Node struct {
	world   *world
	machine *machine
	ctx     context.Context
	cancel  context.CancelFunc
	fs      *disk.FS
	// callsLeft counts down the uses of the network after the process has died.
	callsLeft atomic.Int64
	// Only the simulator uses these: the exchanges and connections of the process, and
	// the end of its log after the last newline.
	channels    []channel
	partialLine []byte
	// exitErr is why the process exits at the end of this step, after what its other goroutines have done in it.
	exitErr error

	mutex          sync.Mutex
	effects, spare []effect
	// acted means that effects holds more than log lines.
	acted     bool
	dead      bool
	handler   http.Handler
	listeners map[string]*listener
}

func startNode(w *world, m *machine) *Node {
	n := &Node{world: w, machine: m}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.fs = m.disk.Mount(diskObserver{n})
	go func() {
		defer func() {
			if value := recover(); value != nil {
				n.panicked(value)
				n.record(effect{call: func() { w.mainPanicked(m) }})
			}
		}()
		err := m.main(n.ctx, n)
		n.record(effect{call: func() { w.mainReturned(m, err) }})
	}()
	return n
}

// Name returns the name that the node was added under.
func (n *Node) Name() string { return string(n.machine.name) }

// FS returns the node's disk, which is empty at its first start. In production,
// pass afero.NewOsFs() in its place. To sync a folder, open it and call Sync.
func (n *Node) FS() afero.Fs { return n.fs }

// Emit adds an event to the history, for the protocol rules. Its Node defaults to this node.
func (n *Node) Emit(event spec.Event) {
	n.record(effect{call: func() { n.world.emit(n.machine, event) }})
}

// Record has the simulator call note at the end of this step, unless the node crashes
// first. All such calls come one at a time, so they may use the [Cluster] and share
// state. A workload records its calls and their results this way.
func (n *Node) Record(note func()) {
	n.record(effect{call: func() {
		if n.machine.role != roleServer {
			n.world.clientRecorded(n.machine)
		}
		note()
	}})
}

// stop ends the process's context, and discards all that it does from now on.
func (n *Node) stop() {
	n.mutex.Lock()
	n.dead, n.effects = true, nil
	n.mutex.Unlock()
	n.callsLeft.Store(callsAfterCrash * int64(runtime.NumGoroutine()))
	n.cancel()
}

// callsAfterCrash, for each goroutine there is, is far more than a process needs to shut down.
const callsAfterCrash = 100

// deadError is what the network returns to a process that has died. A goroutine that
// retries regardless would spin for ever, so in the end it is stopped.
func (n *Node) deadError() error {
	if n.callsLeft.Add(-1) < 0 {
		runtime.Goexit()
	}
	return net.ErrClosed
}

// panicked is called by a deferred function, with what it has recovered.
func (n *Node) panicked(value any) {
	what := fmt.Sprintf("%s panics: %v%s", n.machine.name, value, driver.PanicSite())
	n.record(effect{call: func() {
		// A server whose main panics at every start would fail the run over and over.
		if !n.world.failed {
			n.world.cluster.Violate(fuzz.Panic, "%s", what)
		}
		n.world.failed = true
	}})
}

// diskObserver keeps the methods that the disk calls out of Node's API.
type diskObserver struct{ node *Node }

func (o diskObserver) Record(op disk.Op) { o.node.record(effect{op: &op}) }

func (o diskObserver) Fails() bool {
	n := o.node
	return n.ctx.Err() == nil && !n.world.healed.Load() && n.machine.untilDiskError.Add(-1) == 0
}

func (o diskObserver) BeforeSync() {
	n := o.node
	if !n.world.cluster.SlowSyncs {
		// A real sync is slow, so a goroutine that was started just before it runs first.
		runtime.Gosched()
		return
	}
	done := make(chan struct{})
	n.record(effect{call: func() { n.world.notify(n.machine, n.machine, "the disk is ready", func() { close(done) }) }})
	select {
	case <-done:
	case <-n.ctx.Done():
	}
}
