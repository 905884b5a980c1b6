package inspect

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/internal/format/xid"
	"github.com/lockstep/lockstep/spec"
)

// clientsOf is readingOf for sessions that are idle unless they wait, and that have only
// what describe gives them to be placed by.
func clientsOf(waits string, describe func(*Session), pattern *xid.Pattern) *reading {
	r := readingOf(waits)
	for _, s := range r.sessions {
		s.Transaction, s.Idle, s.endStatement = "", true, "KILL "+s.Label+";"
	}
	for _, w := range r.waits {
		w.Waiter.Idle = false
	}
	for _, s := range r.sessions {
		describe(s)
	}
	placeSessions(r.sessions, pattern)
	return r
}

func unnamed(*Session) {}

// applications names the clients a and b.
func applications(a, b string) func(*Session) {
	return func(s *Session) {
		s.attributes = []attribute{{applicationName, map[string]string{"a": a, "b": b}[s.Label]}}
	}
}

// preparedAs makes each holder a prepared branch.
func preparedAs(name func(*Session) string) func(*Session) {
	return func(s *Session) {
		if s.Idle {
			s.Prepared, s.globalID = true, name(s)
		}
	}
}

func byComment(s *Session) { s.comments = []string{"txn=" + s.Label} }

// byXIDOnServer1 gives XIDs on one server, and comments on the other.
func byXIDOnServer1(prefix string) func(*Session) {
	return func(s *Session) {
		if s.Server == "1" {
			s.globalID = prefix + s.Label
		} else {
			byComment(s)
		}
	}
}

func TestGuessedCyclesAreNeitherCleanNorStuck(t *testing.T) {
	const cycle, never = "a>b@1 b>a@2", time.Hour
	oneServer := func(s *Session) { s.Server, s.Database, s.Label = "1", s.Server, s.Label+s.Server }
	for name, c := range map[string]struct {
		waits    string
		describe func(*Session)
		endsIn   time.Duration
		want     spec.Verdict
		settles  bool
	}{
		"unnamed, and only just begun": {cycle, unnamed, never, spec.Undecided, true},
		"unnamed, and passing":         {cycle, unnamed, time.Second, spec.Valid, false},
		"two applications":             {cycle, applications("orders", "billing"), never, spec.Undecided, true},
		"two workers":                  {cycle, applications("worker-1", "worker-2"), never, spec.Undecided, true},
		"two numbered programs":        {cycle, applications("shop-1", "shop-2"), never, spec.Undecided, true},
		"holders that have prepared":   {cycle, preparedAs(func(s *Session) string { return s.Label }), never, spec.Undecided, true},
		"two branches of one orphan":   {cycle, preparedAs(func(*Session) string { return "x" }), never, spec.Valid, false},
		"an XID for each branch":       {cycle, func(s *Session) { s.globalID = s.Label + s.Server }, never, spec.Undecided, true},
		"a chain by XID":               {"a>b@1 b>c@2", func(s *Session) { s.globalID = s.Label }, never, spec.Valid, false},
		"one of two is named":          {cycle, applications("order-1", ""), never, spec.Undecided, true},
		"ids":                          {cycle, applications("order-1", "order-2"), never, spec.Invalid, true},
		"ids, and passing":             {cycle, applications("order-1", "order-2"), time.Second, spec.Valid, false},
		"comments":                     {cycle, byComment, never, spec.Invalid, false},
		"XIDs that match no comment":   {cycle, byXIDOnServer1("tm:"), never, spec.Undecided, true},
		"two databases of one server":  {cycle, oneServer, never, spec.Undecided, true},
		"a chain on one server":        {"a>b@1 c>d@1", unnamed, never, spec.Valid, false},
		"two chains with four names":   {"a>b@1 c>d@2", byComment, never, spec.Valid, false},
		"a chain across servers":       {"a>b@1 b>c@2", byXIDOnServer1(""), never, spec.Valid, false},
		"a holder is at work":          {cycle, func(s *Session) { s.Idle = s.Idle && s.Server == "1" }, never, spec.Valid, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			report := observe(t.Context(), func(context.Context) *reading {
				if time.Since(began) > c.endsIn {
					return new(reading)
				}
				return clientsOf(c.waits, c.describe, nil)
			}, time.Hour)
			if report.decide(); report.Verdict != c.want || (time.Since(began) >= settleTime) != c.settles {
				t.Errorf("%s: want %v, got after %v\n%s", name, c.want, time.Since(began), report.Text())
			}
		})
	}
}

func TestPrintedPatternJoinsAPossibleDeadlock(t *testing.T) {
	r := clientsOf("a>b@1 b>a@2", applications("alice", "bob"), nil)
	text := newReport(r, r, time.Hour).Text()
	_, rest, found := strings.Cut(text, "--txn '")
	expression, _, _ := strings.Cut(rest, "'")
	pattern, err := xid.Compile(expression)
	if !found || err != nil || !strings.Contains(text, "KILL b; -- on 1") {
		t.Fatalf("%v\n%s", err, text)
	}
	if r = clientsOf("a>b@1 b>a@2", applications("alice", "bob"), pattern); victims(r, r) != "bob" {
		t.Errorf("with %s, the victims are %q", expression, victims(r, r))
	}
}

func TestWhichApplicationNamesAreIDs(t *testing.T) {
	for names, want := range map[string]bool{
		"g1,T2,order-17,transfer:42,txn-a,gtx_b,txA,shop:tx-9f3c,3f2b8c1e-77aa-4d0e-9c1b-5e6f7a8b9c0d":                   true,
		"shop-1,billing2,shop-3f2b8c1e,transaction-service,tx-processor,order-api-1,recorder-1,ORDERS-1,txs":             false,
		",psql,orders,transactions,worker-1,app2,billing-v2,shop 1.4,api-7d9f8b6c5d-x2x4z,DBeaver 24,pgAdmin 4 - CONN:1": false,
	} {
		for name := range strings.SplitSeq(names, ",") {
			s := &Session{attributes: []attribute{{applicationName, name}}}
			if placeSessions([]*Session{s}, nil); (s.Transaction != "") != want {
				t.Errorf("%q was placed in %q", name, s.Transaction)
			}
		}
	}
}
