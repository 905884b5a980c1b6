package bank

import (
	"strconv"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type cluster = fuzz.Cluster[bank.Message, bank.Record, bank.Timer]

// Method is a way to break deadlocks.
type Method string

// The methods.
const (
	Probes   Method = "cmh"
	Central  Method = "central"
	Timeouts Method = "timeouts"
)

// Methods lists them all, the default first.
var Methods = []Method{Probes, Central, Timeouts}

const (
	detectorName spec.Node = "detector"
	clientsName  spec.Node = "clients"
)

const backoff = 10 * time.Millisecond

// PreparedVictim is broken by a victim that has begun to commit.
const PreparedVictim spec.Rule = "prepared-victim"

// layout is a bank's configuration and workload. Account i is at site i modulo sites.
type layout struct {
	sites   int
	opening []int64
	method  Method
	// period is that of probes and reports, or how long a wait may last.
	period  time.Duration
	pause   time.Duration
	retries int
	commit  twopc.Timeouts
	resend  time.Duration
	// clients each do their operations one after another, at site i modulo sites.
	clients [][]operation
	// patience, if not 0, is how long a client waits for a receipt.
	patience time.Duration
}

// operation is a transfer or a read of all accounts.
type operation = workload.Request[firstLock]

// firstLock is the position, among an operation's accounts, of the one that it locks first.
type firstLock int

func siteName(i int) spec.Node           { return spec.Node("s" + strconv.Itoa(i+1)) }
func accountName(i int) ledger.Account   { return ledger.Account("a" + strconv.Itoa(i)) }
func (l *layout) siteOf(i int) spec.Node { return siteName(i % l.sites) }

func (l *layout) config() bank.Config {
	config := bank.Config{
		Locking: locking.Config{Resend: l.resend}, Commit: l.commit, Retries: l.retries, Pause: l.pause, Backoff: backoff,
		Opening: make(map[spec.Node]map[ledger.Account]int64, l.sites),
	}
	for i := range l.sites {
		config.Locking.Sites = append(config.Locking.Sites, siteName(i))
		config.Opening[siteName(i)] = map[ledger.Account]int64{}
	}
	for i, balance := range l.opening {
		config.Opening[l.siteOf(i)][accountName(i)] = balance
	}
	switch l.method {
	case Probes:
		config.Locking.Detector = cmh.Validated{Period: l.period}
	case Central:
		config.Locking.Detector = central.Reporting{To: detectorName, Period: l.period}
	case Timeouts:
		config.Locking.Detector = locking.Timeouts{After: l.period}
	}
	return config
}

// build adds the nodes, and the checks that the rules of package spec lack.
func (l *layout) build(c *cluster, wrap func(*bank.Site) bank.Node) *clients {
	config := l.config()
	for _, name := range config.Locking.Sites {
		c.Add(name, func() bank.Node { return wrap(bank.NewSite(name, config)) })
	}
	if l.method == Central {
		c.Add(detectorName, func() bank.Node { return bank.Beside(central.NewDetector(detectorName)) })
	}
	accounts := make([]workload.Account, len(l.opening))
	for i, opening := range l.opening {
		accounts[i] = workload.Account{Name: string(accountName(i)), Node: l.siteOf(i), Opening: opening}
	}
	clientNode := newClients(l, workload.NewBank(c.Run, accounts))
	c.AddSteady(clientsName, clientNode)
	c.Reliable = isCall

	committing := map[spec.Txn]bool{}
	c.OnEvent(func(event spec.Event) {
		if event.Kind == spec.EventBegin {
			committing[event.Txn] = true
		} else if event.Kind == spec.EventVictim && committing[event.Txn] {
			c.Violate(PreparedVictim, "%s is a victim though it has begun to commit", event.Txn)
		}
	})
	c.AtEnd(func() {
		clientNode.bank.Audit(clientNode.bank.Balances(func(a workload.Account) int64 { return balance(c, a) }))
	})
	return clientNode
}

// balance reads an account at its site.
func balance(c *cluster, account workload.Account) int64 {
	site, _ := c.Node(account.Node).(interface{ Balance(ledger.Account) int64 })
	return site.Balance(ledger.Account(account.Name))
}
