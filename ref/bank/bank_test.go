package bank_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

type stage = fuzz.Stage[bank.Message, bank.Record, bank.Timer]

var config = bank.Config{
	Locking: locking.Config{Sites: []spec.Node{"K", "S"}},
	Opening: map[spec.Node]map[ledger.Account]int64{"K": {"alice": 10000}, "S": {"bob": 10000}},
	Retries: 1,
}

func atK(change int64) bank.Posting {
	return bank.Posting{Site: "K", Account: "alice", Change: change}
}

func atS(change int64) bank.Posting {
	return bank.Posting{Site: "S", Account: "bob", Change: change}
}

// place is a message that has a site submit an order.
type place struct{ bank.Order }

func (place) String() string { return "ORDER" }

type site struct {
	*bank.Site
	receipts *[]string
}

func (s site) Receive(from spec.Node, message bank.Message, out bank.Effects) {
	switch m := message.(type) {
	case place:
		s.Submit(m.Order, out)
	case bank.Receipt:
		*s.receipts = append(*s.receipts, fmt.Sprint(m.Ticket, " ", m.Outcome, " ", m.Entries))
	default:
		s.Site.Receive(from, message, out)
	}
}

// play runs a script on the two sites, and returns the receipts and the history.
func play(script func(s *stage, submit func(at spec.Node, postings ...bank.Posting))) ([]string, []spec.Event) {
	var receipts []string
	report, err := fuzz.Scenario[bank.Message, bank.Record, bank.Timer]{Script: func(s *stage) {
		for _, name := range config.Locking.Sites {
			s.Add(name, func() bank.Node { return site{bank.NewSite(name, config), &receipts} })
		}
		ticket := 0
		script(s, func(at spec.Node, postings ...bank.Posting) {
			ticket++
			s.Send(at, at, place{bank.Order{Client: at, Ticket: ticket, Postings: postings}})
		})
	}}.Play()
	if err != nil {
		receipts = append(receipts, err.Error())
	}
	return receipts, report.History
}

// Two transfers lock the same accounts in opposite order. One is the victim, and
// commits on its second attempt.
func Example() {
	receipts, history := play(func(_ *stage, submit func(spec.Node, ...bank.Posting)) {
		submit("K", atK(-1000), atS(1000))
		submit("S", atS(-500), atK(500))
	})
	fmt.Println(history[slices.IndexFunc(history, func(e spec.Event) bool { return e.Kind == spec.EventVictim })])
	for _, receipt := range receipts {
		fmt.Println(receipt)
	}
	// Output:
	// S: victim S-1.1
	// 1 commit [{alice -1000 10000} {bob 1000 10000}]
	// 2 commit [{bob -500 11000} {alice 500 9000}]
}

func TestAPreparedBranchKeepsItsLocksOverACrash(t *testing.T) {
	receipts, _ := play(func(s *stage, submit func(spec.Node, ...bank.Posting)) {
		s.Hold("K", "S", "COMMIT")
		s.Drop("K", "S", "ANSWER")
		submit("K", atK(-1000), atS(1000))
		s.Flush()
		s.Crash("S")
		s.Restart("S")
		submit("S", atS(0))
		s.RunFor(3 * time.Second)
		if graph := s.Checker().Graph(); len(graph) != 1 {
			t.Errorf("the read should wait for the branch in doubt: %v", graph)
		}
	})
	if want := "2 commit [{bob 0 11000}]"; len(receipts) != 2 || receipts[1] != want {
		t.Errorf("got %q, want the last to be %q", receipts, want)
	}
}

func TestLocksLostInACrashMakeTheVoteNo(t *testing.T) {
	receipts, _ := play(func(s *stage, submit func(spec.Node, ...bank.Posting)) {
		held := s.Hold("K", "S", "PREPARE")
		submit("K", atK(-1000), atS(1000))
		s.Flush()
		s.Crash("S")
		s.Restart("S")
		held.Lift()
	})
	if want := []string{"1 abort []"}; !slices.Equal(receipts, want) {
		t.Errorf("got %q, want %q", receipts, want)
	}
}
