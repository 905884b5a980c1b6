package bank

import (
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

// Site holds some accounts and their locks, and runs the orders given to it.
type Site struct {
	name        spec.Node
	config      Config `explore:"-"`
	home        *locking.Home
	coordinator *twopc.Coordinator[Work]
	participant *twopc.Participant[Work]
	resource    resource

	// begun counts this epoch's attempts, and jobs has those that still run.
	begun int
	jobs  map[spec.Txn]*job
	// replies are the coordinator's, kept until its handler has returned.
	replies []twopc.Message[Work]

	// out takes the effects of the current input, through an adapter for each part.
	out                            Effects        `explore:"-"`
	homeOut, locksOut              lockingEffects `explore:"-"`
	coordinatorOut, participantOut commitEffects  `explore:"-"`
}

// NewSite returns a site whose first input must be Recover.
func NewSite(name spec.Node, config Config) *Site {
	config = config.withDefaults()
	s := &Site{
		name: name, config: config, jobs: map[spec.Txn]*job{},
		home: locking.NewHome(name, config.Locking), coordinator: twopc.NewCoordinator[Work](name, config.Commit),
	}
	s.homeOut, s.locksOut = lockingEffects{Home, &s.out}, lockingEffects{Locks, &s.out}
	s.coordinatorOut, s.participantOut = commitEffects{Coordinator, s}, commitEffects{Participant, s}
	s.resource = resource{
		ledger: ledger.New(config.Opening[name]), locks: locking.NewSite(name, config.Locking),
		prepared: map[spec.Txn]locking.Txn{}, out: &s.locksOut,
	}
	s.participant = twopc.NewParticipant(name, &s.resource, config.Commit)
	return s
}

// Balance is the committed balance of one of the site's accounts.
func (s *Site) Balance(account ledger.Account) int64 { return s.resource.ledger.Balance(account) }

// Recover retakes the locks of prepared branches before it serves any request.
// Orders that were running are gone, and the other sites are told to drop them.
func (s *Site) Recover(log []Record, out Effects) {
	s.out = out
	var decisions, branches []twopc.Record[Work]
	for _, record := range log {
		if record.Part == Coordinator {
			decisions = append(decisions, record.Record)
		} else {
			branches = append(branches, record.Record)
		}
	}
	s.participant.Recover(branches, &s.participantOut)
	s.coordinator.Recover(decisions, &s.coordinatorOut)
	s.resource.locks.Start(s.epoch())
	s.home.Start(s.epoch(), &s.homeOut)
	s.advance()
}

func (s *Site) epoch() locking.Epoch { return locking.Epoch(s.coordinator.Serial().Epoch - 1) }

// Receive hands a message to the part that it is for.
func (s *Site) Receive(from spec.Node, message Message, out Effects) {
	s.out = out
	switch m, commits := message.(twopc.Message[Work]); {
	case commits && (m.Kind == twopc.Vote || m.Kind == twopc.Ack):
		s.coordinator.Receive(from, m, &s.coordinatorOut)
	case commits:
		s.participant.Receive(from, m, &s.participantOut)
	case locking.ForSite(message):
		s.resource.locks.Receive(from, message, &s.locksOut)
	default:
		s.home.Receive(from, message, &s.homeOut)
	}
	s.advance()
}

// Timeout hands a timer to the part that set it.
func (s *Site) Timeout(timer Timer, out Effects) {
	s.out = out
	switch timer.Part {
	case Teller:
		s.proceed(s.jobs[timer.Locking.Request.Txn.Name])
	case Home:
		s.home.Timeout(timer.Locking, &s.homeOut)
	case Locks:
		s.resource.locks.Timeout(timer.Locking, &s.locksOut)
	case Coordinator:
		s.coordinator.Timeout(timer.Commit, &s.coordinatorOut)
	case Participant:
		s.participant.Timeout(timer.Commit, &s.participantOut)
	}
	s.advance()
}
