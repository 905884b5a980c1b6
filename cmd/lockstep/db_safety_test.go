//go:build servers

package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

const endlessBank = "bank --accounts 100 --clients 8 --transfers 100000000"

// leaveInDoubt kills runs until one leaves a branch prepared.
func (r *bankRig) leaveInDoubt() (branches []string) {
	for len(branches) == 0 {
		p := r.start(endlessBank)
		r.await(p, r.committed()+20)
		p.kill()
		if len(r.prepared()) > 0 {
			time.Sleep(time.Second) // Its last statements may still be running.
			branches = r.prepared()
		}
	}
	return branches
}

func TestServersAreLeftAloneWhenTheLogCannotBeTrusted(t *testing.T) {
	t.Parallel()
	r := newBankRig(t, dbtest.Postgres, dbtest.MariaDB)
	r.expect(r.start("bank --accounts 100 --transfers 20"), statusHolds)
	oldCopy := r.with(t)
	r.must(os.CopyFS(oldCopy.dir, os.DirFS(r.dir)))
	inDoubt := r.leaveInDoubt()
	log := r.read("coordinator.log")

	refused := func(r *bankRig, why string) {
		t.Helper()
		r.expect(r.start("recover"), statusBadInput, why)
		r.expect(r.start("bank"), statusBadInput, why)
		now := r.prepared()
		if slices.ContainsFunc(inDoubt, func(branch string) bool { return !slices.Contains(now, branch) }) {
			t.Fatalf("%s: of %q only %q are still prepared", why, inDoubt, now)
		}
	}
	refused(r.with(t), "is prepared, but there is no log")
	refused(oldCopy, "must be an old copy")
	refused(&bankRig{t, []*dbtest.Server{r.servers[1], r.servers[0]}, r.dir}, "in the same order")
	refused(&bankRig{t, slices.Concat(r.servers, r.servers), r.dir}, "is for 2 servers")
	r.must(os.Remove(r.path("coordinator.log")))
	refused(r, "coordinator.log is missing")
	r.must(os.WriteFile(r.path("coordinator.log"), bytes.Replace(log, []byte("t1."), []byte("t7."), 1), 0o600))
	refused(r, "damaged at line")
	r.must(os.WriteFile(r.path("coordinator.log"), log[:len(log)/2], 0o600))
	refused(r, "has lost records")

	const torn = `0badf00d {"txn":"t9`
	r.must(os.WriteFile(r.path("coordinator.log"), append(log, torn...), 0o600))
	for _, history := range []string{"protocol.jsonl", "clients.jsonl"} {
		r.must(os.WriteFile(r.path(history), append(r.read(history), `{"pro`...), 0o600))
	}
	report := r.report(r.start("recover --json"), statusHolds)
	if left := r.prepared(); len(left) > 0 || report.Recovered.Committed+report.Recovered.Aborted < len(inDoubt) {
		t.Errorf("of %q, %q are left after %+v", inDoubt, left, report)
	}
}

func TestServersRunsAndTheirChecks(t *testing.T) {
	t.Parallel()
	servers := newBankRig(t, dbtest.Postgres, dbtest.MariaDB)

	t.Run("a second process is refused, and an interrupt ends cleanly", func(t *testing.T) {
		r := servers.with(t)
		first := r.start(endlessBank)
		r.await(first, 10)
		r.expect(r.start("recover"), statusBadInput, "another process")
		copied := r.with(t)
		r.must(os.CopyFS(copied.dir, os.DirFS(r.dir)))
		copied.expect(copied.start("recover"), statusBadInput, "or a copy of it")
		r.must(first.Process.Signal(os.Interrupt))
		t.Log(r.expect(first, statusHolds, "0 branches left prepared", " 0 reconnections"))
	})

	t.Run("a copy from the middle of a run rolls nothing back", func(t *testing.T) {
		r := servers.with(t)
		table := r.report(r.start("bank --json --transfers 30"), statusHolds).Tables[0]
		branch := table + "_t1.999"
		r.prepare(r.servers[0], branch, "UPDATE "+table+" SET balance = balance + 1 WHERE id = 0")
		old, log := r.with(t), r.read("coordinator.log")
		r.must(os.WriteFile(old.path("coordinator.log"), log[:len(log)/2], 0o600))
		old.expect(old.start("recover"), statusBadInput, "is an old copy")
		if left := r.prepared(); !slices.Contains(left, branch) {
			t.Errorf("only %q are still prepared", left)
		}
		r.expect(r.start("recover"), statusHolds, "1 rolled back")
	})

	t.Run("later reads do not make up for a commit that the history lacks", func(t *testing.T) {
		r := servers.with(t)
		r.expect(r.start("bank --clients 1 --transfers 1"), statusHolds)
		r.must(os.Remove(r.path("protocol.jsonl")))
		r.expect(r.start("bank --clients 1 --transfers 200"), statusUndecided, "the histories lack commits")
	})

	t.Run("other tables, branches and connections are not touched", func(t *testing.T) {
		r := servers.with(t)
		r.expect(r.start("bank --transfers 10"), statusHolds)
		const otherLogs = "lockstep_00000000000000aa_1_t1.1"
		for _, s := range r.servers {
			conn, err := s.Open().Conn(t.Context())
			r.must(err)
			defer func() { r.must(conn.PingContext(t.Context())) }()
			r.query(s, "CREATE TABLE accounts (id INT)")
			r.prepare(s, otherLogs, "INSERT INTO accounts VALUES (1)")
		}
		r.expect(r.start("bank --transfers 20"), statusHolds)
		r.query(r.servers[0], "COMMIT PREPARED '"+otherLogs+"'")
		r.query(r.servers[1], "XA COMMIT '"+otherLogs+"'")
	})

	t.Run("the audit sees money that was moved behind its back", func(t *testing.T) {
		r := servers.with(t)
		table := r.report(r.start("bank --json --transfers 10"), statusHolds).Tables[0]
		r.query(r.servers[0], "UPDATE "+table+" SET balance = balance + 1 - id WHERE id IN (0, 2)")
		if output := r.expect(r.start("recover"), statusViolation, "bookkeeping: account 0", "linearizability"); strings.Contains(output, "conservation") {
			t.Errorf("the total has not changed:\n%s", output)
		}
		r.query(r.servers[0], "UPDATE "+table+" SET balance = balance + 1 WHERE id = 0")
		r.expect(r.start("recover"), statusViolation, "conservation")
	})

	t.Run("an overdraft is a vote of no", func(t *testing.T) {
		r := servers.with(t)
		r.expect(r.start("bank --clients 1 --accounts 2 --transfers 1000"), statusHolds)
		if !bytes.Contains(r.read("protocol.jsonl"), []byte(`"vote":"no"`)) {
			t.Error("no transfer was refused")
		}
	})

	t.Run("a lost history leaves it undecided, but recovered", func(t *testing.T) {
		for _, history := range []string{"protocol.jsonl", "clients.jsonl"} {
			r := servers.with(t)
			r.leaveInDoubt()
			r.must(os.Remove(r.path(history)))
			r.expect(r.start("recover"), statusUndecided, "the histories lack commits", "0 branches left prepared")
		}
	})

	t.Run("a server that stays down ends its patience", func(t *testing.T) {
		r := servers.with(t)
		p := r.start(endlessBank + " --patience 10s")
		r.await(p, 10)
		r.servers[1].Kill()
		r.expect(p, statusUndecided, "lockstep db recover", "db2")
		r.expect(r.start("recover"), statusBadInput, "db2")
		r.servers[1].Restart()
		r.expect(r.start("recover"), statusHolds)
	})
}

func TestServersThatTimeWaitsOutCommitNoHalfTransfer(t *testing.T) {
	t.Parallel()
	r := &bankRig{t, []*dbtest.Server{
		dbtest.Start(t, dbtest.Postgres, "lock_timeout=5ms"), dbtest.Start(t, dbtest.MariaDB, "innodb_lock_wait_timeout=0"),
	}, t.TempDir()}
	if report := r.report(r.start("bank --json --accounts 4 --transfers 200"), statusHolds); report.Timeouts == 0 {
		t.Errorf("no wait timed out: %+v", report)
	}
}

func TestServersNeedOnlyThePrivilegesThatAreNamed(t *testing.T) {
	t.Parallel()
	grants := map[dbtest.Product][]string{
		dbtest.MariaDB: {"PROCESS ON *.*"},
		dbtest.MySQL:   {"XA_RECOVER_ADMIN ON *.*", "SELECT ON performance_schema.*"},
	}
	for _, innodb := range dbtest.InnoDBs() {
		r := newBankRig(t, dbtest.Postgres, innodb)
		r.query(r.servers[0], "CREATE USER plain PASSWORD '"+dbtest.Password+"'", "GRANT CREATE ON SCHEMA public TO plain")
		r.query(r.servers[1], "CREATE USER plain@localhost IDENTIFIED BY '"+dbtest.Password+"'", "GRANT ALL ON test.* TO plain@localhost")
		args := []string{"db", "bank", "--accounts", "3", "--transfers", "30", "--dir", r.dir}
		for _, s := range r.servers {
			args = append(args, strings.Replace(s.URL(), "tester", "plain", 1))
		}
		for _, grant := range grants[innodb] {
			r.expect(r.launch(args...), statusBadInput, strings.Fields(grant)[0])
			r.query(r.servers[1], "GRANT "+grant+" TO plain@localhost")
		}
		r.expect(r.launch(args...), statusHolds)
	}
}

func TestServersThatCannotPrepareHaveTheSettingNamed(t *testing.T) {
	t.Parallel()
	postgres, mariadb := dbtest.Start(t, dbtest.Postgres, "max_prepared_transactions=0"), dbtest.Start(t, dbtest.MariaDB, "read_only=ON")
	r := &bankRig{t, []*dbtest.Server{postgres, mariadb}, t.TempDir()}
	r.expect(r.start("bank"), statusBadInput, "max_prepared_transactions is 0")
	if tables := r.query(postgres, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"); len(tables) > 0 {
		t.Errorf("it made %q", tables)
	}
	slices.Reverse(r.servers)
	r.expect(r.start("bank"), statusBadInput, "read_only")

	wrong := strings.Replace(postgres.URL(), dbtest.Password, dbtest.Password+"x", 1)
	r.expect(r.launch("db", "bank", "--dir", r.dir, wrong, wrong), statusBadInput, "password authentication failed")

	// Its one slot is taken, which shows only at PREPARE TRANSACTION.
	full := dbtest.Start(t, dbtest.Postgres, "max_prepared_transactions=1")
	r = &bankRig{t, []*dbtest.Server{full, full}, t.TempDir()}
	r.prepare(full, "theirs", "SELECT 1")
	r.expect(r.start("bank --clients 1"), statusBadInput, "max_prepared_transactions")
}

func TestServersSessionDefaultsDoNotMatter(t *testing.T) {
	t.Parallel()
	postgres := dbtest.Start(t, dbtest.Postgres, "statement_timeout=200ms", "idle_in_transaction_session_timeout=1ms", "idle_session_timeout=500ms",
		"default_transaction_isolation=serializable", "default_transaction_read_only=on", "default_transaction_deferrable=on", "exit_on_error=on")
	for _, innodb := range dbtest.InnoDBs() {
		r := &bankRig{t, []*dbtest.Server{postgres, dbtest.Start(t, innodb)}, t.TempDir()}
		r.query(r.servers[1], "SET GLOBAL sql_select_limit = 5, GLOBAL completion_type = 'RELEASE', GLOBAL max_join_size = 1, "+
			"GLOBAL autocommit = 0, GLOBAL sql_safe_updates = 1, GLOBAL sql_mode = 'ANSI'",
			"SET GLOBAL TRANSACTION ISOLATION LEVEL READ UNCOMMITTED, READ ONLY")
		r.expect(r.start("bank --json --transfers 100"), statusHolds, `"reconnects":0`)
	}
}

func TestServersBranchLeftByAOnePhaseCommitIsCommitted(t *testing.T) {
	t.Parallel()
	postgres := dbtest.Start(t, dbtest.Postgres)
	r := &bankRig{t, []*dbtest.Server{postgres, postgres}, t.TempDir()}
	table := r.report(r.start("bank --json --strawman --transfers 5"), statusViolation).Tables[0]
	r.prepare(postgres, table+"_t1.99", "UPDATE "+table+" SET balance = balance")
	if report := r.report(r.start("recover --json"), statusViolation); report.Recovered.Committed != 1 || len(r.prepared()) > 0 {
		t.Errorf("%+v", report)
	}
}
