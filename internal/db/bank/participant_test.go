package bank

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

// listener is a coordinator that keeps the last message.
type listener struct {
	coordinator
	heard message
}

func (l *listener) Receive(_ spec.Node, m message, _ twopc.Effects[change]) { l.heard = m }

func TestYesAfterARestartCarriesTheBranchsWork(t *testing.T) {
	l := new(listener)
	r := &runner{coordinator: l, folder: &folder{failure: errors.New("it has no files")}}
	r.sites = []*site{{runner: r, name: "db1"}, {runner: r, name: "db2"}}
	r.clients = []*client{{attempt: &attempt{txn: "t1.1", op: linearize.BankOp{From: 3, To: 4, Amount: 70}}}}
	r.sites[1].attach(&session{links: []*link{{}}, prepared: []spec.Txn{"t1.1"}, branches: map[spec.Txn]*branch{}})
	r.deferred[0]()
	if l.heard.Vote != spec.Yes || l.heard.Work != (change{Account: 3, Amount: -70}) {
		t.Errorf("the coordinator heard %#v", l.heard)
	}
}
