//go:build servers

package server

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

func connect(t *testing.T, s *dbtest.Server, owner Owner) *Conn {
	address, err := ParseAddress(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := Connect(t.Context(), address, owner)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func TestServersAnswerOfRollbackIsNoYes(t *testing.T) {
	conn, ctx := connect(t, dbtest.Start(t, dbtest.Postgres), Owner{}), t.Context()
	if err := conn.Begin(ctx, "t1.1"); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Lock(ctx, 1); !errors.Is(err, errNoTable) {
		t.Fatalf("locking in a missing table: %v", err)
	}
	if conn.Prepare(ctx, "t1.1") == nil {
		t.Error("a failed transaction counts as prepared")
	}
}

func TestServersLoseOnlyTheOwnersConnections(t *testing.T) {
	for _, product := range append(dbtest.InnoDBs(), dbtest.Postgres) {
		s, ctx := dbtest.Start(t, product), t.Context()
		old, foreign, fresh := connect(t, s, Owner{1, 1}), connect(t, s, Owner{2, 1}), connect(t, s, Owner{1, 1})
		if err := errors.Join(old.Claim(ctx, MaxConnections-1), foreign.Claim(ctx, 0)); err != nil {
			t.Fatal(product, err)
		}
		if fresh.Claim(ctx, MaxConnections-1) == nil {
			t.Errorf("%s: two connections have one slot", product)
		}
		if err := errors.Join(fresh.Evict(ctx), fresh.Claim(ctx, MaxConnections-1), foreign.Ping(ctx)); err != nil {
			t.Fatal(product, err)
		}
		if err := old.Ping(ctx); !errors.Is(err, ErrLost) {
			t.Errorf("%s: the old connection answers %v", product, err)
		}
	}
}

func TestServersCachedWaitsAreNotTakenForFresh(t *testing.T) {
	conn := connect(t, dbtest.Start(t, dbtest.MariaDB), Owner{})
	for range 1000 {
		if _, err := conn.Waits(t.Context()); errors.Is(err, ErrStale) {
			return
		}
	}
	t.Error("no reading straight after another was stale")
}
