//go:build servers

package inspect

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/db/server"
	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

var innodbInspections = flag.Int("innodb-inspections", 20, "inspections of the busy workload with MariaDB, each of which takes a quarter of a second")

// lockInOneOrder runs transactions that lock rows 0 to 3 in rising order. The rows alternate
// between the servers, so waits cross in both directions but never form a cycle. Each
// client keeps one name for all its transactions, which invites phantoms.
func lockInOneOrder(ctx context.Context, client int, pools []*sql.DB, commits *atomic.Int64) error {
	for random := rand.New(rand.NewPCG(1, uint64(client))); ctx.Err() == nil; commits.Add(1) {
		var branches []*sql.Tx
		for _, pool := range pools {
			branch, err := pool.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			branches = append(branches, branch)
		}
		for _, row := range slices.Sorted(slices.Values(random.Perm(4)[:2])) {
			if _, err := branches[row%2].ExecContext(ctx, fmt.Sprintf("/* txn=c%d */ UPDATE t SET n = n + 1 WHERE id = %d", client, row)); err != nil {
				return err
			}
			time.Sleep(time.Millisecond)
		}
		for _, branch := range branches {
			if err := branch.Commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestServersThatLockInOneOrderShowNoCycle(t *testing.T) {
	start := func(product dbtest.Product, settings ...string) *dbtest.Server {
		s := dbtest.Start(t, product, settings...)
		s.Session("").Run("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0)")
		return s
	}
	postgres := start(dbtest.Postgres)
	// Several inspectors share the cost of the workload. On InnoDB they would keep each other's readings stale.
	t.Run("PostgreSQL", func(t *testing.T) { inspectBusy(t, 1000, 5, postgres, start(dbtest.Postgres)) })
	t.Run("MariaDB", func(t *testing.T) {
		inspectBusy(t, *innodbInspections, 1, postgres, start(dbtest.MariaDB, "performance_schema=ON", "performance_schema_consumer_events_statements_current=ON"))
	})
}

func inspectBusy(t *testing.T, inspections, inspectors int, servers ...*dbtest.Server) {
	options := Options{OlderThan: time.Hour, Timeout: time.Minute}
	var pools []*sql.DB
	for _, s := range servers {
		address, err := server.ParseAddress(s.URL())
		if err != nil {
			t.Fatal(err)
		}
		pool := s.Open()
		pool.SetMaxIdleConns(8)
		options.Servers, pools = append(options.Servers, address), append(pools, pool)
	}
	var clients sync.WaitGroup
	var commits atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	defer clients.Wait()
	defer stop()
	for client := range 8 {
		clients.Go(func() {
			if err := lockInOneOrder(ctx, client, pools, &commits); ctx.Err() == nil {
				t.Error(err)
			}
		})
	}
	var inspecting sync.WaitGroup
	var withWaits atomic.Int64
	began := time.Now()
	for range inspectors {
		inspecting.Go(func() { withWaits.Add(expectNoCycle(t, options, inspections/inspectors)) })
	}
	inspecting.Wait()
	t.Logf("%d inspections in %v, %d with waits, during %d transactions", inspections, time.Since(began), withWaits.Load(), commits.Load())
	if withWaits.Load() < int64(inspections/2) {
		t.Error("the workload was not busy")
	}
}

func expectNoCycle(t *testing.T, options Options, inspections int) (withWaits int64) {
	inspector := New(options)
	defer inspector.Close()
	for range inspections {
		report, err := inspector.Inspect(t.Context())
		if err != nil {
			t.Error(err)
			break
		}
		if len(report.Deadlocks) > 0 || report.Possible != nil || slices.ContainsFunc(report.Servers, func(s *Server) bool { return s.Error != "" }) {
			t.Error(report.Text())
			break
		}
		if len(report.Chains) > 0 {
			withWaits++
		}
	}
	return withWaits
}
