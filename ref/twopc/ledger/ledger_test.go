package ledger_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep/lockstep/ref/twopc/ledger"
	"github.com/lockstep/lockstep/spec"
)

func TestVotes(t *testing.T) {
	type entries = []ledger.Entry
	for name, test := range map[string]struct {
		work ledger.Work
		want spec.Vote
	}{
		"all the money":        {ledger.Work{Entries: entries{{Account: "free", Change: -10}}}, spec.Yes},
		"overdraft":            {ledger.Work{Entries: entries{{Account: "free", Change: -11}}}, spec.No},
		"overdraft in two":     {ledger.Work{Entries: entries{{Account: "free", Change: -6}, {Account: "free", Change: -6}}}, spec.No},
		"overflow":             {ledger.Work{Entries: entries{{Account: "free", Change: math.MaxInt64}}}, spec.No},
		"no such account":      {ledger.Work{Entries: entries{{Account: "nobody", Change: 1}}}, spec.No},
		"read beside a read":   {ledger.Work{Entries: entries{{Account: "read"}}}, spec.Yes},
		"write beside a read":  {ledger.Work{Entries: entries{{Account: "read", Change: 1}}}, spec.No},
		"read beside a write":  {ledger.Work{Entries: entries{{Account: "written"}}}, spec.No},
		"peek":                 {ledger.Work{Entries: entries{{Account: "read"}}, Peek: true}, spec.ReadOnly},
		"peek beside a write":  {ledger.Work{Entries: entries{{Account: "written"}}, Peek: true}, spec.No},
		"peek that would move": {ledger.Work{Entries: entries{{Account: "free", Change: 1}}, Peek: true}, spec.No},
	} {
		bank := ledger.New(map[ledger.Account]int64{"free": 10, "read": 10, "written": 10})
		bank.Restore("held", ledger.Work{Entries: entries{{Account: "read"}, {Account: "written", Change: 1}}})
		if got, _ := bank.Prepare("t", test.work); got != test.want {
			t.Errorf("%s: voted %v, want %v", name, got, test.want)
		}
	}
}

func Example() {
	bank := ledger.New(map[ledger.Account]int64{"alice": 10000})
	withdrawal := ledger.Work{Entries: []ledger.Entry{{Account: "alice", Change: -1000}}}
	first, done := bank.Prepare("t1", withdrawal)
	second, _ := bank.Prepare("t2", withdrawal)
	bank.Commit("t1", done)
	fmt.Println(first, second, bank.Balance("alice"))
	// Output: yes no 9000
}
