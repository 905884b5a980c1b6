//go:build servers

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

// underKills runs a bank while it kills the coordinator, a server, or both, at
// even steps of progress. It returns the last process, which it leaves to finish.
func (r *bankRig) underKills(flags string, transfers, rounds int) *bankProcess {
	random := rand.New(rand.NewPCG(1, 2))
	pause := func(limit int) { time.Sleep(time.Duration(random.IntN(limit)) * time.Millisecond) }
	// Until the last round there is no goal that it could reach between two kills.
	endless := "bank --patience 10m --transfers 100000000 " + flags
	kills := map[string]int{}
	p := r.start(endless)
	for round := range rounds {
		r.await(p, max((round+1)*transfers/(rounds+1), r.committed()+10))
		pause(20)
		target := round % (len(r.servers) + 1)
		killsServer, killsCoordinator := target < len(r.servers), target == len(r.servers) || round%4 == 3
		if killsServer {
			r.servers[target].Kill()
			kills[string(r.servers[target].Product)]++
		}
		if killsCoordinator {
			p.kill()
			kills["coordinator"]++
		}
		if killsServer {
			r.servers[target].Restart()
		}
		if killsCoordinator && round%2 == 0 { // Once more, somewhere in its recovery.
			p = r.start(endless)
			pause(200)
			p.kill()
			kills["coordinator"]++
		}
		if killsCoordinator {
			p = r.start(endless)
		}
	}
	r.await(p, r.committed()+10)
	p.kill()
	kills["coordinator"]++
	r.Logf("kill -9: %v", kills)
	return r.start(fmt.Sprintf("bank --json --transfers %d %s", transfers, flags))
}

func (r *bankRig) total(tables []string) (total int64) {
	for i, s := range r.servers {
		sum, err := strconv.ParseInt(r.query(s, "SELECT SUM(balance) FROM "+tables[i])[0], 10, 64)
		r.must(err)
		total += sum
	}
	return total
}

func TestServersKeepTheMoneyThroughKills(t *testing.T) {
	t.Parallel()
	for _, innodb := range dbtest.InnoDBs() {
		t.Run(string(innodb), func(t *testing.T) {
			transfers, rounds := 10_000, 54
			if testing.Short() || innodb == dbtest.MySQL {
				transfers, rounds = 1_000, 12
			}
			r := newBankRig(t, dbtest.Postgres, innodb)
			for _, s := range r.servers {
				r.query(s, "CREATE TABLE theirs (n INT)")
				r.prepare(s, "lockstep_foreign", "INSERT INTO theirs VALUES (1)")
			}

			report := r.report(r.underKills("--accounts 50", transfers, rounds), statusHolds)
			t.Logf("%+v", report)
			if total := r.total(report.Tables); report.Transfers < transfers || total != 50*10_000 {
				t.Errorf("%d transfers left %d in the accounts", report.Transfers, total)
			}
			if left := r.prepared(); !slices.Equal(left, []string{"lockstep_foreign", "lockstep_foreign"}) {
				t.Errorf("prepared at the end: %q", left)
			}
			if bytes.Contains(r.read("coordinator.log"), []byte(`"amount":0`)) {
				t.Error("a commit record lacks a branch's work")
			}
			inDoubt := bytes.Count(r.read("protocol.jsonl"), []byte(`"prepared":["`))
			if t.Logf("%d restarts found branches in doubt", inDoubt); inDoubt == 0 {
				t.Error("no kill left a branch in doubt")
			}
			r.expect(r.launch("check", r.path("protocol.jsonl"), r.path("clients.jsonl")), statusHolds)
		})
	}
}

func TestServersLoseMoneyUnderTheStrawman(t *testing.T) {
	t.Parallel()
	r := newBankRig(t, dbtest.Postgres, dbtest.MariaDB)
	report := r.report(r.underKills("--strawman --accounts 50", 1_000, 12), statusViolation)
	t.Logf("%+v", report)
	if total := r.total(report.Tables); total == report.Opening || total != report.Total {
		t.Errorf("the accounts hold %d; reported %+v", total, report)
	}
	r.expect(r.launch("check", "--json", r.path("protocol.jsonl")), statusViolation, `"agreement"`, `"client-outcome"`)
	t.Log(r.expect(r.launch("check", r.path("clients.jsonl")), statusViolation, "linearizability"))
}

func TestServersHaveTheirCyclesBrokenByTheDetector(t *testing.T) {
	t.Parallel()
	// Neither server would end a wait in less than a day.
	servers := []*dbtest.Server{dbtest.Start(t, dbtest.Postgres)}
	for _, innodb := range dbtest.InnoDBs() {
		servers = append(servers, dbtest.Start(t, innodb, "innodb_lock_wait_timeout=100000"))
	}
	mixes := [][]*dbtest.Server{{servers[0], servers[0]}, {servers[1], servers[1]}, slices.Concat(servers, servers[:1])}
	for _, innodb := range servers[1:] {
		mixes = append(mixes, []*dbtest.Server{servers[0], innodb})
	}
	for _, mix := range mixes {
		var names []string
		for _, s := range mix {
			names = append(names, string(s.Product))
		}
		t.Run(strings.Join(names, "+"), func(t *testing.T) {
			for _, clients := range []int{2, 8} {
				r := &bankRig{t, mix, t.TempDir()}
				accounts := max(clients, len(mix))
				var report bankReport
				for transfers := 60; report.Counts.Victims < 3; transfers += 60 {
					words := fmt.Sprintf("bank --json --clients %d --accounts %d --transfers %d", clients, accounts, transfers)
					report = r.report(r.start(words), statusHolds)
				}
				t.Logf("%d clients: %+v, slowest broken in %v", clients, report.Counts, report.SlowestBreak)
				if report.Timeouts != 0 || report.Counts.Innocent != 0 || report.Counts.Aborts < report.Counts.Victims {
					t.Errorf("a wait was ended by a server, or for no cycle: %+v", report)
				}
				if clients == 2 && report.Counts.Victims > report.Counts.Deadlocks {
					t.Errorf("more than one victim for a cycle: %+v", report.Counts)
				}
			}
		})
	}
}
