package locking

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/base/bitgraph"
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

type (
	state    = cluster.State
	envelope = cluster.Envelope[locking.Message]
	input    = cluster.Input[locking.Message, locking.Timer]
	machine  = cluster.Machine[locking.Message, locking.Started, locking.Timer]
	move     = cluster.Move[locking.Message, locking.Timer, view]
)

// Shape says which locks the transactions want.
type Shape int

// The shapes.
const (
	// Ring: each holds the lock of one site, and wants that of the next.
	Ring Shape = iota
	// Upgrade: all share one lock, and each wants it for itself.
	Upgrade
	// Queue: the first and the last want each other's lock, but both only read the
	// first's. The others write it, and so close a cycle by being queued ahead.
	Queue
)

// Role picks out some of the nodes.
type Role int

// The roles.
const (
	AnyNode Role = iota
	Homes
	Sites
	CentralDetector
)

func roleOf(name spec.Node) Role {
	switch {
	case name == DetectorNode:
		return CentralDetector
	case name[0] == 's':
		return Sites
	}
	return Homes
}

const (
	// MaxTransactions is the size of the largest model that can be explored.
	MaxTransactions          = 4
	maxSimulatedTransactions = bitgraph.MaxVertices
)

// MaxFaults is the most that a model can count of each kind.
const MaxFaults = 7

// ModelOptions size a model, as the constants of its spec do.
type ModelOptions struct {
	Transactions int
	Shape        Shape
	// Retries is for each transaction, and Rounds for each wait under CMH.
	Retries, Rounds int
	// These are for a whole behaviour.
	Aborts, Timeouts, Crashes, Losses int
	// Crashing says which nodes may crash.
	Crashing Role
	// Liveness adds the property Termination, and a round for each fault so far.
	Liveness bool
}

// Any duration will do: a running timer may fire at any moment.
const anyTime = time.Second

const onlyLock spec.Lock = "x"

// lockingModel is a cluster of homes, then sites, then perhaps a central detector.
type lockingModel struct {
	*cluster.Cluster[locking.Message, locking.Started, locking.Timer, view]
	ModelOptions
	detector     Detector
	homes, sites []spec.Node
	nodes        []spec.Node
	actions      map[string]model.Action
	// messages has the value of each *envelope that has been projected.
	messages sync.Map
}

// NewModel returns the model of a detector under aborts, timeouts, loss, repeats and crashes.
//
// Each transaction has a home of its own, and each site one lock. At first every
// transaction holds one lock and has asked for a second. Ages and programs tell
// all nodes apart, so no two are interchangeable and the model has no symmetry.
func NewModel(detector Detector, options ModelOptions) (*model.Model[cluster.State], error) {
	s, err := newLockingModel(detector, options, MaxTransactions)
	if err != nil {
		return nil, err
	}
	return s.build(s.newNode)
}

func newLockingModel(detector Detector, options ModelOptions, maxTransactions int) (*lockingModel, error) {
	n := options.Transactions
	if n < 2 || n > maxTransactions {
		return nil, fmt.Errorf("%d transactions: there must be 2 to %d", n, maxTransactions)
	}
	if options.Shape == Queue && n < 3 {
		return nil, fmt.Errorf("%d transactions: a deadlock through a queue takes 3", n)
	}
	if most := max(options.Aborts, options.Timeouts, options.Crashes, options.Losses, options.Retries); most > MaxFaults {
		return nil, fmt.Errorf("%d faults or retries of a kind: the limit is %d", most, MaxFaults)
	}
	s := &lockingModel{ModelOptions: options, detector: detector}
	for i := 1; i <= n; i++ {
		s.homes = append(s.homes, spec.Node(fmt.Sprint("h", i)))
		if i == 1 || options.Shape != Upgrade {
			s.sites = append(s.sites, spec.Node(fmt.Sprint("s", i)))
		}
	}
	s.nodes = slices.Concat(s.homes, s.sites)
	if s.central() {
		s.nodes = append(s.nodes, DetectorNode)
	} else if options.Crashing == CentralDetector {
		return nil, fmt.Errorf("%s has no central detector to crash", detector.Name)
	}
	return s, nil
}

// connect makes the cluster, and returns the names of its actions.
func (s *lockingModel) connect(newNode func(spec.Node) locking.Node) []string {
	s.Cluster = cluster.New(cluster.Config[locking.Message, locking.Started, locking.Timer, view]{
		Nodes: s.nodes, NewNode: newNode, Starts: [][]envelope{s.firstRequests()},
		Network: cluster.Repeating, MaxCrashes: s.Crashes, MaxLosses: s.Losses,
		View: s.newView, Label: s.label, Observe: s.observe, Normalize: dropAcknowledgements,
	})
	return s.nameActions()
}

func (s *lockingModel) build(newNode func(spec.Node) locking.Node) (*model.Model[state], error) {
	actions := s.connect(newNode)
	m, err := s.Model(s.detector.Name, actions)
	if err != nil {
		return nil, err
	}
	m.Variables = s.variables
	s.addProperties(m)
	return m, nil
}

func (s *lockingModel) central() bool { return s.detector.isCentral() }

func (s *lockingModel) newNode(name spec.Node) locking.Node {
	config := locking.Config{Sites: s.sites, Resend: anyTime, Detector: s.detector.New(anyTime)}
	switch roleOf(name) {
	case CentralDetector:
		return s.detector.NewNode()
	case Sites:
		return locking.NewSite(name, config)
	}
	return locking.NewClient(name, config, s.program(number(name)))
}

// number is the digit in the name of a home or a site.
func number(name spec.Node) int { return int(name[1] - '0') }

// program is what transaction t does. With timeouts it asks twice for its second
// lock, and the first of those waits can be cancelled.
func (s *lockingModel) program(t int) locking.Program {
	lock := func(site int, mode spec.Mode) locking.Step {
		return locking.Step{Site: s.sites[site-1], Lock: onlyLock, Mode: mode}
	}
	p := locking.Program{Name: spec.Txn(fmt.Sprint("t", t)), Age: locking.Age(t), Retries: s.Retries, Patience: anyTime}
	switch n := s.Transactions; {
	case s.Shape == Ring:
		p.Steps = []locking.Step{lock(t, spec.X), lock(t%n+1, spec.X)}
	case s.Shape == Upgrade:
		p.Steps = []locking.Step{lock(1, spec.S), lock(1, spec.X)}
	case t == 1:
		p.Steps = []locking.Step{lock(1, spec.S), lock(n, spec.X)}
	case t == n:
		p.Steps = []locking.Step{lock(n, spec.X), lock(1, spec.S)}
	default:
		p.Steps = []locking.Step{lock(t, spec.X), lock(1, spec.X)}
	}
	if s.Timeouts > 0 {
		p.Steps = append(p.Steps, p.Steps[1])
		p.Steps[1].Timeout = anyTime
	}
	return p
}

// firstRequests delivers each transaction's first request and its grant.
func (s *lockingModel) firstRequests() []envelope {
	var firstRequests []envelope
	for i, home := range s.homes {
		p := s.program(i + 1)
		want := p.Steps[0].Want
		request := locking.Request{Txn: locking.Txn{Name: p.Name, Age: p.Age, Home: home}, Number: 1, Site: want.Site}
		firstRequests = append(firstRequests,
			envelope{From: home, To: want.Site, Message: locking.Acquire{Request: request, Lock: want.Lock, Mode: want.Mode}},
			envelope{From: want.Site, To: home, Message: locking.Granted{Request: request}})
	}
	return firstRequests
}

// dropAcknowledgements leaves out the messages that only stop a home repeating itself.
func dropAcknowledgements(e envelope) (envelope, bool) {
	switch e.Message.(type) {
	case locking.Released, locking.Purged:
		return e, false
	}
	return e, true
}
