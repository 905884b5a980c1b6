package bank

import (
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// job is the running attempt at an order.
type job struct {
	Order
	txn locking.Txn
	// asked counts the postings whose locks have been asked for.
	asked   int
	retries int
}

func (j *job) timer() Timer {
	return Timer{Part: Teller, Locking: locking.Timer{Kind: "proceed", Request: locking.Request{Txn: j.txn}}}
}

// Submit starts an order.
func (s *Site) Submit(order Order, out Effects) {
	s.out = out
	j := &job{Order: order, retries: s.config.Retries}
	s.begin(j, locking.Age(s.begun))
	s.proceed(j)
	s.advance()
}

func (s *Site) begin(j *job, age locking.Age) {
	s.begun++
	name := spec.Txn(string(s.name) + "-" + strconv.Itoa(int(s.epoch())+1) + "." + strconv.Itoa(s.begun))
	j.txn, j.asked = s.home.Begin(name, age), 0
	s.jobs[name] = j
}

// proceed asks for the next lock, or with all in hand begins to commit.
func (s *Site) proceed(j *job) {
	if j.asked == len(j.Postings) {
		s.home.Seal(j.txn)
		s.coordinator.Begin(j.txn.Name, s.name, j.branches(), &s.coordinatorOut)
		return
	}
	posting := j.Postings[j.asked]
	want := locking.Want{Site: posting.Site, Lock: spec.Lock(posting.Account), Mode: spec.X}
	if posting.Change == 0 {
		want.Mode = spec.S
	}
	j.asked++
	s.home.Acquire(j.txn, want, &s.homeOut)
}

// branches sorts the postings by site. A site that is only read may vote
// read-only and free its locks, since the transaction needs no more.
func (j *job) branches() []twopc.Branch[Work] {
	var branches []twopc.Branch[Work]
	for _, posting := range j.Postings {
		at := slices.IndexFunc(branches, func(b twopc.Branch[Work]) bool { return b.Node == posting.Site })
		if at < 0 {
			at, branches = len(branches), append(branches, twopc.Branch[Work]{Node: posting.Site, Work: Work{Txn: j.txn}})
			branches[at].Work.Peek = true
		}
		work := &branches[at].Work
		work.Entries, work.Peek = append(work.Entries, posting.Entry), work.Peek && posting.Change == 0
	}
	return branches
}

// advance continues each job for which the home has an answer or the coordinator a reply.
func (s *Site) advance() {
	for answer, ok := s.home.Next(); ok; answer, ok = s.home.Next() {
		switch j := s.jobs[answer.Txn.Name]; {
		case answer.Result != locking.Locked:
			s.retry(j)
		case s.config.Pause > 0 && j.asked < len(j.Postings):
			s.out.SetTimer(j.timer(), s.config.Pause)
		default:
			s.proceed(j)
		}
	}
	for _, reply := range s.replies {
		// The reply for an order from before a crash has no job.
		if j := s.jobs[reply.Txn]; j != nil {
			s.conclude(j, reply)
		}
	}
	s.replies = s.replies[:0]
}

// retry keeps the age, so that an order can't be the victim for ever.
func (s *Site) retry(j *job) {
	delete(s.jobs, j.txn.Name)
	s.out.CancelTimer(j.timer())
	if j.retries == 0 {
		s.out.Send(j.Client, Receipt{Ticket: j.Ticket, Outcome: spec.Abort})
		return
	}
	j.retries--
	s.begin(j, j.txn.Age)
	// A node has no randomness, but a hash of the new name spreads retries as well.
	share := crc32.ChecksumIEEE([]byte(j.txn.Name)) % 1000
	s.out.SetTimer(j.timer(), s.config.Backoff*time.Duration(share)/1000)
}

// conclude frees the locks of branches that did not prepare. The others are freed
// by their participants.
func (s *Site) conclude(j *job, reply twopc.Message[Work]) {
	delete(s.jobs, j.txn.Name)
	s.home.Release(j.txn, &s.homeOut)
	receipt := Receipt{Ticket: j.Ticket, Outcome: reply.Outcome}
	for _, branch := range reply.Branches {
		receipt.Entries = append(receipt.Entries, branch.Work.Entries...)
	}
	s.out.Send(j.Client, receipt)
}
