// Package service fuzzes an ordinary Go service: one with goroutines, net/http or
// gRPC, context timeouts and files. A service that takes its context, network and
// file system as parameters runs unchanged, in the virtual time of [testing/synctest],
// under the faults, rules, shrinking, stories and replay of package fuzz.
//
//	var target = service.New("bank", func(c *service.Cluster) {
//		c.Add("server", func(ctx context.Context, n *service.Node) error {
//			server, err := bank.Open(ctx, n.FS(), n.Logger())
//			if err == nil {
//				n.Handle(server)
//			}
//			return err
//		})
//		c.AddBankClients(map[string]int64{"alice": 100, "bob": 100}, func(_ context.Context, n *service.Node) service.BankClient {
//			return bank.NewClient(n.Client(), "http://server")
//		})
//	})
//
//	func FuzzBank(f *testing.F) { fuzz.Native(f, target) }
package service

import (
	"context"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/internal/driver"
	"github.com/lockstep/lockstep/internal/format/logmap"
	"github.com/lockstep/lockstep/spec"
)

// Leak is broken by a goroutine that outlives the context of its node.
const Leak spec.Rule = "leak"

const defaultProgressTimeout = 2 * time.Minute

// New returns a target for [fuzz.Native] or a [fuzz.Campaign]. setup begins each
// run by adding the nodes and their clients. It is called from many goroutines, so
// runs must share no state.
func New(name string, setup func(c *Cluster)) fuzz.Target {
	maps := &logMaps{byPath: map[string]*logmap.Map{}}
	return fuzz.Driven(name, func(r *fuzz.Run, sim driver.Simulator) driver.Driver {
		return &worker{run: r, sim: sim, setup: setup, maps: maps}
	}, maps.unmatched)
}

// Cluster is the nodes of one run. Its fields and methods, and those of its
// [fuzz.Run], are for setup and for the functions given to [Node.Record].
// Here Quiet is how long a run goes on after its audits.
type Cluster struct {
	*fuzz.Run
	// DiskErrors lets one write or sync of the faulty phase fail.
	DiskErrors bool
	// SlowSyncs makes the end of each sync a step, so that other requests can be served
	// during it. Leave it off if a sync.Mutex is held across a sync: virtual time can't
	// pass while a goroutine waits for one.
	SlowSyncs bool
	// AllowLeaks accepts goroutines that outlive their node. Their memory is never freed.
	AllowLeaks bool
	// ProgressTimeout is how much virtual time the healed service may take to answer a
	// client, or to let a transaction commit: 2 minutes.
	ProgressTimeout time.Duration

	world   *world
	logMaps *logMaps
}

// Main is the program of a node. It is called on a goroutine of its own, with a
// context that ends when the node crashes or the run is over. The goroutines that
// it starts must end then too.
type Main func(ctx context.Context, n *Node) error

// Add adds a server, whose name is its host name. main is called at its first start
// and after every crash, and its calls must share no state: a crash leaves only the disk.
//
// main may block, or return nil and leave the server running. If it returns an
// error the process has exited, and it starts again a second later.
func (c *Cluster) Add(name spec.Node, main Main) { c.world.add(name, roleServer, main) }

// AddClient adds a node that never crashes, and whose requests the network never repeats.
// Once the faults are healed, main must return nil or call [Node.Record] within
// ProgressTimeout, and return before it has made 20,000 such calls. An error that it returns fails the run.
func (c *Cluster) AddClient(name spec.Node, main Main) { c.world.add(name, roleClient, main) }

// AddAudit adds a client that starts once the faults are healed, and the other
// clients and earlier audits have returned.
func (c *Cluster) AddAudit(name spec.Node, main Main) { c.world.add(name, roleAudit, main) }
