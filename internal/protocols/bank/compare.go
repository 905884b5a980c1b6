package bank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

const (
	// reach is how many neighbouring accounts a client uses. That keeps contention
	// the same for any number of sites.
	reach           = 4
	accountsPerSite = 2
	clientsPerSite  = 2
	// maxRetries ends a run in which timeouts kill faster than anything commits.
	maxRetries  = 10
	workPerLock = 2 * time.Millisecond
	// never is for timers that only a fault would need.
	never = time.Hour
)

// Workload is a seeded run of transfers on a network without faults.
type Workload struct {
	Sites int
	// Transfers are shared out among the clients, rounding up.
	Transfers int
	// Hot makes one transfer in ten, from any site, use account 0.
	Hot  bool
	Seed uint64
	// Period is that of probes and reports, and Timeout the limit on a wait for
	// the method Timeouts.
	Period, Timeout time.Duration
}

// Measurement is what one method made of a workload. Times are virtual.
type Measurement struct {
	Commits int
	// Victims includes the stale and the innocent.
	Victims, Stale, Innocent int
	// Messages counts all between the bank's nodes, and Detection the detector's.
	Messages, Detection int
	// Resolve is the mean time from the closing of a cycle to a victim on it.
	Resolve time.Duration
	// Elapsed ends with the last receipt.
	Elapsed time.Duration
}

// Throughput is in commits a second.
func (m Measurement) Throughput() float64 { return float64(m.Commits) / m.Elapsed.Seconds() }

func (w Workload) layout(method Method) *layout {
	l := &layout{
		sites: w.Sites, opening: make([]int64, w.Sites*accountsPerSite), method: method, period: w.Period,
		pause: workPerLock, retries: maxRetries, resend: never, commit: twopc.Timeouts{Votes: never, Resend: never},
	}
	if method == Timeouts {
		l.period = w.Timeout
	}
	accounts, random := len(l.opening), rand.New(rand.NewPCG(w.Seed, 0))
	for i := range accounts {
		l.opening[i] = math.MaxInt32
	}
	clients := w.Sites * clientsPerSite
	for client := range clients {
		operations := make([]operation, (w.Transfers+clients-1)/clients)
		for i := range operations {
			near := random.Perm(min(reach, accounts))
			from, to := (client+near[0])%accounts, (client+near[1])%accounts
			if hot := random.IntN(10) == 0; hot && w.Hot && from != 0 {
				to = 0
			}
			operations[i] = operation{From: from, To: to, Amount: 1 + random.Int64N(9), Options: firstLock(random.IntN(2))}
		}
		l.clients = append(l.clients, operations)
	}
	return l
}

// ErrBroken marks the error of a run that breaks a rule.
var ErrBroken = errors.New("breaks")

// Measure runs the workload to its end. It is an error if the run breaks a rule,
// but for the innocent victims of timeouts.
func (w Workload) Measure(ctx context.Context, method Method) (Measurement, error) {
	var m Measurement
	report, err := fuzz.Saved{Brief: true}.Replay(fuzz.System[bank.Message, bank.Record, bank.Timer]{
		Name: "bank", Setup: func(c *cluster) {
			c.Patience = math.MaxInt32
			c.OnEvent(func(spec.Event) {
				if ctx.Err() != nil {
					c.Abandon(context.Cause(ctx))
				}
			})
			m.watch(c, w.layout(method).build(c, func(site *bank.Site) bank.Node { return orderSite{site} }))
		},
	})
	for _, v := range report.Violations {
		if method != Timeouts || v.Rule != spec.FalseDeadlock {
			return m, fmt.Errorf("%s on %d sites %w %s: %s", method, w.Sites, ErrBroken, v.Rule, v.Message)
		}
	}
	return m, err
}

func (m *Measurement) watch(c *cluster, clientNode *clients) {
	clientNode.onOutcome = func(_ operation, outcome spec.Outcome) {
		if m.Elapsed = c.Now(); outcome == spec.Commit {
			m.Commits++
		}
	}
	c.OnSend = func(_, _ spec.Node, message bank.Message) {
		switch message.(type) {
		case order, bank.Receipt:
		case twopc.Message[bank.Work], locking.Acquire, locking.Granted, locking.Release, locking.Released:
			m.Messages++
		default:
			m.Messages++
			m.Detection++
		}
	}
	clock := cycleClock{since: map[spec.Txn]time.Duration{}}
	c.OnEvent(func(event spec.Event) { clock.observe(event, c.Checker(), c.Now()) })
	c.AtEnd(func() {
		counts := c.Checker().Counts()
		m.Victims, m.Stale, m.Innocent = counts.Victims, counts.Stale, counts.Innocent
		m.Resolve = clock.total / time.Duration(max(clock.resolved, 1))
	})
}

// cycleClock times each victim from when the history first shows it on a cycle.
type cycleClock struct {
	since               map[spec.Txn]time.Duration
	deadlocks, resolved int
	total               time.Duration
}

func (k *cycleClock) observe(event spec.Event, checker *spec.Checker, now time.Duration) {
	since, onCycle := k.since[event.Txn]
	if onCycle && event.Kind == spec.EventVictim {
		k.resolved, k.total = k.resolved+1, k.total+now-since
	}
	if event.Kind == spec.EventVictim || event.Kind == spec.EventGrant {
		delete(k.since, event.Txn)
	}
	if deadlocks := checker.Counts().Deadlocks; deadlocks > k.deadlocks {
		k.deadlocks = deadlocks
		for _, txn := range checker.Deadlocked() {
			if _, known := k.since[txn]; !known {
				k.since[txn] = now
			}
		}
	}
}
