//go:build servers

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

func (r *bankRig) startAppend(words string, servers ...*dbtest.Server) *bankProcess {
	args := append([]string{"db", "append", "--out", r.path("history.edn")}, strings.Fields(words)...)
	for _, s := range servers {
		args = append(args, s.URL())
	}
	return r.launch(args...)
}

// leftovers counts a PostgreSQL server's tables and prepared transactions.
func (r *bankRig) leftovers(s *dbtest.Server) (count int) {
	r.must(s.Open().QueryRow(`SELECT (SELECT count(*) FROM pg_tables WHERE tablename LIKE 'lockstep%') + (SELECT count(*) FROM pg_prepared_xacts)`).Scan(&count))
	return count
}

// startLongAppend returns once the run has appended on the last server.
func (r *bankRig) startLongAppend() *bankProcess {
	p, db := r.startAppend("--txns 1000000 --isolation read-committed", r.servers...), r.servers[len(r.servers)-1].Open()
	for start, rows := time.Now(), 0; rows < 10; time.Sleep(20 * time.Millisecond) {
		var table string
		if db.QueryRow(`SELECT tablename FROM pg_tables WHERE tablename LIKE 'lockstep%'`).Scan(&table) == nil {
			r.must(db.QueryRow("SELECT count(*) FROM " + table).Scan(&rows))
		}
		if time.Since(start) > time.Minute {
			r.Fatalf("no appends: %s", &p.output)
		}
	}
	return p
}

func TestServersAppendOnPostgres(t *testing.T) {
	r := newBankRig(t, dbtest.Postgres, dbtest.Postgres)
	one := r.servers[0]
	r.expect(r.startAppend("--txns 400", one), statusHolds, "valid at serializable (400 list-append")
	r.expect(r.startAppend("--txns 400 --isolation snapshot-isolation --json", one), statusHolds, `"isolation":"snapshot-isolation"`)
	r.expect(r.startAppend("--txns 1000 --keys 3 --sql-isolation read-committed", one), statusViolation, "strongest level that holds: read-committed")
	r.expect(r.startAppend("--txns 1000 --keys 4 --html "+r.path("page.html"), r.servers...), statusViolation, "saw only part of", "strongest level that holds: read-committed")
	r.expect(r.launch("check", "--isolation", "read-committed", r.path("history.edn")), statusHolds)

	interrupted := r.startLongAppend()
	r.expect(r.startAppend("--txns 10", r.servers...), statusBadInput, "another db append may be running")
	r.must(interrupted.Process.Signal(os.Interrupt))
	r.expect(interrupted, statusHolds, "the run stopped after")
	if n := r.leftovers(one) + r.leftovers(r.servers[1]); n != 0 {
		t.Errorf("Ctrl-C left %d tables and branches", n)
	}

	r.startLongAppend().kill()
	if r.leftovers(one) == 0 {
		t.Error("a killed run left nothing to remove")
	}
	r.expect(r.startAppend("--txns 100 --isolation read-committed", r.servers...), statusHolds)
	if n := r.leftovers(one) + r.leftovers(r.servers[1]); n != 0 {
		t.Errorf("the run after a killed one left %d tables and branches", n)
	}

	cutOff := r.startLongAppend()
	r.servers[1].Kill()
	r.expect(cutOff, statusUndecided, "connection lost", "run the same command again")
}

func TestServersAppendOnInnoDB(t *testing.T) {
	for _, product := range dbtest.InnoDBs() {
		t.Run(string(product), func(t *testing.T) {
			r := newBankRig(t, product)
			s := r.servers[0]
			r.expect(r.startAppend("--txns 400", s), statusHolds, "valid at serializable")
			// Its reads take locks, which two-phase commit holds to the end. One server can play both parts.
			r.expect(r.startAppend("--txns 400", s, s), statusHolds, "valid at serializable")
			r.expect(r.startAppend("--txns 1000 --keys 3 --isolation read-committed --sql-isolation read-uncommitted", s), statusViolation, "G1")
		})
	}
}
