package bank

import (
	"fmt"
	"maps"
	"testing"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

const hot = 7

func holder(txn spec.Txn) activity {
	return activity{branch: &branch{txn: txn, attempt: &attempt{txn: txn}, locked: []int{hot}}}
}

func waiter(txn spec.Txn) activity {
	a := &attempt{txn: txn}
	return activity{&branch{txn: txn, attempt: a}, &wait{request: locking.Request{Txn: a.identity(), Number: 1}, account: hot}}
}

func TestEdgesFromTheCatalog(t *testing.T) {
	type activities = map[server.ConnID]activity
	before := activities{1: holder("H"), 2: waiter("A"), 3: waiter("B")}
	queue := []server.Wait{{Waiter: 2, Blocker: 1}, {Waiter: 3, Blocker: 2}}
	for name, c := range map[string]struct {
		waits   []server.Wait
		changes activities
		want    string
	}{
		"PostgreSQL's chain leads to the holder": {queue, nil, "[A#1->H#0 B#1->H#0]"},
		"InnoDB's extra edge counts once":        {append(queue, server.Wait{Waiter: 3, Blocker: 1}), nil, "[A#1->H#0 B#1->H#0]"},
		"a wait that the server does not show":   {queue[:1], nil, "[A#1->H#0]"},
		"a foreign or prepared holder":           {[]server.Wait{{Waiter: 2, Blocker: 0}, {Waiter: 9, Blocker: 1}}, nil, "[]"},
		"the holder's connection was reused":     {queue, activities{1: holder("N")}, "[]"},
		"the waiter has moved to another wait":   {queue, activities{3: {before[3].branch, waiter("B").wait}}, "[A#1->H#0]"},
	} {
		after := maps.Clone(before)
		maps.Copy(after, c.changes)
		if got := fmt.Sprint(edgesOf(c.waits, unchanged(before, after))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
