package external

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/fuzz"
	lockingsim "github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// The program is only the detector. Locks are the reference's, so that the waits
// by which it is judged do not rest on its own word.

type lockCluster = fuzz.Cluster[locking.Message, locking.Started, locking.Timer]

// request is a locking.Request on the wire.
type request struct {
	ID   string      `json:"id"`
	Txn  spec.Txn    `json:"txn"`
	Age  locking.Age `json:"age"`
	Home spec.Node   `json:"home"`
	Site spec.Node   `json:"site"`
}

func wireRequest(r locking.Request) request {
	return request{r.String(), r.Txn.Name, r.Txn.Age, r.Txn.Home, r.Site}
}

type edge struct {
	Waiter  request `json:"waiter"`
	Blocker request `json:"blocker"`
}

type transaction struct {
	Txn   spec.Txn `json:"txn"`
	Waits *request `json:"waits"`
	Holds []string `json:"holds"`
}

const (
	centralName spec.Node = "detector"
	// timerPrefix keeps the program's timers apart from those of the locks.
	timerPrefix = "detector: "
	// maxHealedSteps bounds a run's memory, and is enough for timers of minutes.
	maxHealedSteps = 5_000_000
)

func setupDetector(s *session, c *lockCluster) {
	d := &programDetector{session: s, cluster: c}
	c.OnReceive = func(_, _ spec.Node, _ locking.Message) { d.lastArrival = c.Steps() }
	var newCentral func() locking.Node
	if s.program.protocol == "central" {
		newCentral = func() locking.Node { return &centralNode{detectorPart{programDetector: d, role: "detector"}} }
	}
	d.nodes = lockingsim.SetupExternal(c, d, newCentral)
	// A waiter asks again every few milliseconds for as long as the program's
	// timers take. That timeout and that delivery are not the program being busy.
	c.OnSend = func(_, _ spec.Node, message locking.Message) {
		if _, asks := message.(locking.Acquire); asks {
			c.Patience = min(c.Patience+2, maxHealedSteps)
		}
	}
}

// programDetector is the program as a locking.Detector.
type programDetector struct {
	session *session
	cluster *lockCluster
	nodes   []spec.Node
	// lastArrival is the step in which a message last reached a node.
	lastArrival int
}

func (d *programDetector) AtHome() locking.Agent[locking.Home] {
	return &agent[locking.Home]{detectorPart{programDetector: d, role: "home"}, viewHome}
}

func (d *programDetector) AtSite() locking.Agent[locking.Site] {
	return &agent[locking.Site]{detectorPart{programDetector: d, role: "site"}, viewSite}
}

// nodeView is a node as the program is shown it. home is set if it may kill.
type nodeView struct {
	input
	home *locking.Home
}

func viewHome(home *locking.Home) nodeView {
	s := nodeView{input{Node: home.Name(), Transactions: []transaction{}}, home}
	for txn, held := range home.Holdings {
		t := transaction{Txn: txn.Name, Holds: make([]string, len(held))}
		for i, r := range held {
			t.Holds[i] = r.String()
		}
		if wait, waits := home.Wait(txn.Age); waits {
			t.Waits = new(wireRequest(wait))
		}
		s.Transactions = append(s.Transactions, t)
	}
	return s
}

func viewSite(site *locking.Site) nodeView {
	s := nodeView{Node: site.Name(), Edges: []edge{}}
	for _, e := range site.Edges() {
		s.Edges = append(s.Edges, edge{wireRequest(e.Waiter), wireRequest(e.Blocker)})
	}
	return s
}

// detectorPart is the program's share of one node. It starts with its first input.
type detectorPart struct {
	*programDetector
	role        string
	incarnation *incarnation
}

func (p *detectorPart) sendInput(kind string, s nodeView, out locking.Effects) {
	if p.incarnation == nil {
		p.start(s.Node, out)
	}
	s.Input = kind
	p.perform(p.incarnation.ask(s.input), s.home, out)
}

func (p *detectorPart) start(node spec.Node, out locking.Effects) {
	var a answer
	p.incarnation, a = p.session.start(node, input{Role: p.role})
	p.perform(a, nil, out)
}

func (p *detectorPart) receive(s nodeView, from spec.Node, message locking.Message, out locking.Effects) {
	s.From, s.Message = from, document(message.String())
	p.sendInput("message", s, out)
}

func (p *detectorPart) timeout(s nodeView, timer locking.Timer, out locking.Effects) {
	s.Timer = strings.TrimPrefix(string(timer.Kind), timerPrefix)
	p.sendInput("timer", s, out)
}

func (p *detectorPart) perform(a answer, home *locking.Home, out locking.Effects) {
	for i, e := range a.Effects {
		if err := p.performOne(e, home, out); err != nil {
			p.session.abandon(fmt.Errorf("asked for what can't be done: effect %d: %w", i+1, err))
		}
	}
}

func (p *detectorPart) performOne(e effect, home *locking.Home, out locking.Effects) error {
	switch {
	case e.Send != "" && !slices.Contains(p.nodes, e.To):
		return fmt.Errorf("there is no node named %q", e.To)
	case e.Send != "":
		out.Send(e.To, e.Send)
	case e.SetTimer != "":
		out.SetTimer(locking.Timer{Kind: locking.TimerKind(timerPrefix + e.SetTimer)}, e.after())
	case e.CancelTimer != "":
		out.CancelTimer(locking.Timer{Kind: locking.TimerKind(timerPrefix + e.CancelTimer)})
	case e.Kill != "" && home != nil:
		kill(home, e.Kill, out)
	case e.Kill != "":
		return errors.New(`only a home may "kill", in answer to a message or a timer`)
	default:
		return errors.New("a deadlock detector has no log, and emits no events")
	}
	return nil
}

func kill(home *locking.Home, victim spec.Txn, out locking.Effects) {
	for txn := range home.Holdings {
		if txn.Name == victim {
			home.Kill(txn, out)
			return
		}
	}
}

// agent is the program at a home or a site.
type agent[Part locking.Home | locking.Site] struct {
	detectorPart
	view func(*Part) nodeView
}

func (a *agent[Part]) Blocked(part *Part, wait locking.Request, out locking.Effects) {
	s := a.view(part)
	s.Request, s.home = wireRequest(wait), nil
	a.sendInput("blocked", s, out)
}

// Unblocked comes while the part is changing, so it shows nothing of the part.
func (a *agent[Part]) Unblocked(_ *Part, wait locking.Request, out locking.Effects) {
	a.sendInput("unblocked", nodeView{Request: wireRequest(wait)}, out)
}

func (a *agent[Part]) Receive(part *Part, from spec.Node, message locking.Message, out locking.Effects) {
	s := a.view(part)
	if a.cluster.Steps() != a.lastArrival {
		a.cluster.Say("%s is slow to read: only now is its program given the message from %s", s.Node, from)
	}
	a.receive(s, from, message, out)
}

func (a *agent[Part]) Timeout(part *Part, timer locking.Timer, out locking.Effects) {
	a.timeout(a.view(part), timer, out)
}

// centralNode is the program on a node of its own.
type centralNode struct{ detectorPart }

func (n *centralNode) Recover(log []locking.Started, out locking.Effects) {
	locking.Boot(centralName, log, out)
	n.start(centralName, out)
}

func (n *centralNode) Receive(from spec.Node, message locking.Message, out locking.Effects) {
	n.receive(nodeView{}, from, message, out)
}

func (n *centralNode) Timeout(timer locking.Timer, out locking.Effects) {
	n.timeout(nodeView{}, timer, out)
}
