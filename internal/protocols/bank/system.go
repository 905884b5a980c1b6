package bank

import (
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/spec"
)

// The counters of System.
const (
	lockKept       = "bank: a prepared branch retook its locks"
	transferDone   = "bank: transfer committed"
	readDone       = "bank: read committed"
	victimPrefix   = "bank: victim of "
	outcomeUnknown = "bank: a client gave up"
)

// System is the bank under every fault.
var System = fuzz.System[bank.Message, bank.Record, bank.Timer]{
	Name:    "bank",
	Summary: "accounts on several sites: two-phase locking, a deadlock detector and two-phase commit",
	Counters: []string{
		lockKept, transferDone, readDone, outcomeUnknown,
		victimPrefix + string(Probes), victimPrefix + string(Central), victimPrefix + string(Timeouts),
	},
	Setup: setup,
}

// plan is what gofuzz draws. All zeros is two clients, each with one transfer.
type plan struct {
	Sites, Accounts, Method, Retries, Clients, Patience uint8
	Pauses                                              bool
	Scripts                                             [4]clientPlan
}

type clientPlan struct {
	Length     uint8
	Operations [3]struct{ Kind, From, To, Amount, First uint8 }
}

func (p *clientPlan) operations(accounts int) (operations []operation) {
	for _, op := range p.Operations[:1+p.Length%3] {
		from := int(op.From) % accounts
		to := (from + 1 + int(op.To)%(accounts-1)) % accounts
		operations = append(operations, operation{
			Read: op.Kind%3 == 2, From: from, To: to, Amount: 1 + int64(op.Amount%8), Options: firstLock(op.First),
		})
	}
	return operations
}

func (p *plan) layout() *layout {
	l := &layout{
		sites: 1 + int(p.Sites%3), opening: make([]int64, 2+p.Accounts%3), method: Methods[int(p.Method)%len(Methods)],
		period: 20 * time.Millisecond, retries: int(p.Retries % 3),
	}
	if p.Patience%4 == 1 {
		l.patience = 5 * time.Second
	}
	if p.Pauses {
		l.pause = 2 * time.Millisecond
	}
	accounts := len(l.opening)
	for i := range accounts {
		l.opening[i] = 10
	}
	for _, script := range p.Scripts[:2+p.Clients%3] {
		l.clients = append(l.clients, script.operations(accounts))
	}
	return l
}

func setup(c *cluster) {
	var p plan
	c.Fill(&p)
	l := p.layout()
	for range c.Length() - 1 {
		// Clients that gave up on slow orders would pile up hundreds of them.
		l.patience = 0
		for i := range l.clients {
			var more clientPlan
			c.Fill(&more)
			l.clients[i] = append(l.clients[i], more.operations(len(l.opening))...)
		}
	}
	c.Horizon = 400
	clientNode := l.build(c, func(site *bank.Site) bank.Node {
		if l.method == Timeouts {
			return timeoutSite{orderSite{site}, c}
		}
		return orderSite{site}
	})
	requireAllDone(c, clientNode)
	clientNode.requireProgress(c)
	if c.Length() > 1 {
		clientNode.giveUpAfterCrashes(c)
	}
	clientNode.onOutcome = func(op operation, outcome spec.Outcome) {
		switch {
		case outcome == spec.Unknown:
			c.Count(outcomeUnknown)
		case outcome == spec.Commit && op.Read:
			c.Count(readDone)
		case outcome == spec.Commit:
			c.Count(transferDone)
		}
	}
	c.OnEvent(func(event spec.Event) {
		if event.Kind == spec.EventVictim {
			c.Count(victimPrefix + string(l.method))
		} else if len(event.Prepared) > 0 {
			c.Count(lockKept)
		}
	})
}

// timeoutSite reports the victim of a timeout as a plain abort. A timeout does not
// claim that there was a deadlock. All the other rules still apply.
type timeoutSite struct {
	orderSite
	cluster *cluster
}

func (d timeoutSite) Timeout(timer bank.Timer, out bank.Effects) {
	d.orderSite.Timeout(timer, timeoutEffects{out, d.cluster})
}

type timeoutEffects struct {
	bank.Effects
	cluster *cluster
}

func (e timeoutEffects) Emit(event spec.Event) {
	if event.Kind == spec.EventVictim {
		e.cluster.Count(victimPrefix + string(Timeouts))
		event.Kind, event.Outcome = spec.EventDecide, spec.Abort
	}
	e.Effects.Emit(event)
}
