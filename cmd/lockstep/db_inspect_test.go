//go:build servers

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

// inspectRig runs "lockstep db inspect" as a user who has only the privileges that the docs name.
type inspectRig struct{ *bankRig }

// innodbNaming is what docs/inspect.md asks MariaDB for. MySQL has it by default.
var innodbNaming = []string{
	"performance_schema=ON", "performance_schema_instrument=transaction=ON", "performance_schema_instrument=wait/lock/metadata/sql/mdl=ON",
	"performance_schema_consumer_events_transactions_current=ON", "performance_schema_consumer_events_statements_current=ON",
}

// startInspected starts a server with a table t, a user "reader" who can't write, and a user "nobody".
func startInspected(t *testing.T, product dbtest.Product, settings ...string) *dbtest.Server {
	s, password := dbtest.Start(t, product, settings...), "'"+dbtest.Password+"'"
	admin := s.Session("").Run("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
	defer admin.Close()
	if product == dbtest.Postgres {
		admin.Run("CREATE USER nobody PASSWORD "+password, "CREATE USER reader IN ROLE pg_read_all_stats PASSWORD "+password)
		return s
	}
	admin.Run("CREATE USER nobody@localhost IDENTIFIED BY "+password, "CREATE USER reader@localhost IDENTIFIED BY "+password,
		"GRANT PROCESS ON *.* TO reader@localhost", "GRANT SELECT ON performance_schema.* TO reader@localhost")
	if product == dbtest.MySQL {
		admin.Run("GRANT XA_RECOVER_ADMIN ON *.* TO reader@localhost")
	}
	return s
}

func newInspectRig(t *testing.T, servers ...*dbtest.Server) inspectRig {
	return inspectRig{&bankRig{t, servers, t.TempDir()}}
}

func (r inspectRig) startAs(user string, flags ...string) *bankProcess {
	args := append([]string{"db", "inspect"}, flags...)
	for _, s := range r.servers {
		args = append(args, strings.Replace(s.URLAs(user), "/test?", "/?", 1))
	}
	return r.launch(args...)
}

func (r inspectRig) inspect(flags string, status exitStatus, words ...string) string {
	r.Helper()
	output := r.expect(r.startAs("reader", strings.Fields(flags)...), status, words...)
	r.Log(output)
	return output
}

// session is closed when the rig's own test ends, though the server lives on.
func (r inspectRig) session(server int, name string) *dbtest.Session {
	session := r.servers[server].Session(name)
	r.Cleanup(session.Close)
	return session
}

func (r inspectRig) begin(server int, name string, statements ...string) *dbtest.Session {
	return r.session(server, name).Run("BEGIN").Send(statements...)
}

// cure runs the statements that the report prints for its only deadlock.
func (r inspectRig) cure(flags, victim string) {
	r.Helper()
	var report struct {
		Deadlocks []struct {
			Victim string
			Cure   []struct{ Server, Statement string }
		}
	}
	output := r.expect(r.startAs("reader", strings.Fields("--json "+flags)...), statusViolation)
	if r.must(json.Unmarshal([]byte(output), &report)); len(report.Deadlocks) != 1 || report.Deadlocks[0].Victim != victim {
		r.Fatalf("want one deadlock with the victim %s, got %s", victim, output)
	}
	for _, command := range report.Deadlocks[0].Cure {
		r.query(r.servers[slices.Index([]string{"db1", "db2"}, command.Server)], command.Statement)
	}
}

func updateRow(id int) string { return fmt.Sprintf("UPDATE t SET n = n + 1 WHERE id = %d", id) }

// cross makes two transactions lock row 1 of two servers in opposite order. The second is the younger.
func (r inspectRig) cross(begin func(server int, txn string) *dbtest.Session, comment string) (survivor *dbtest.Session) {
	update := func(server int, txn string) *dbtest.Session {
		return begin(server, txn).Send(strings.ReplaceAll(comment, "NAME", txn) + updateRow(1))
	}
	update(0, "g1")
	if r.servers[0].Product != r.servers[1].Product {
		time.Sleep(1100 * time.Millisecond) // InnoDB gives ages in whole seconds.
	}
	update(1, "g2")
	survivor = update(1, "g1")
	update(0, "g2")
	return survivor
}

func TestServersInspected(t *testing.T) {
	t.Parallel()
	first, second := startInspected(t, dbtest.Postgres), startInspected(t, dbtest.Postgres)
	run := func(name string, test func(inspectRig), servers ...*dbtest.Server) {
		t.Run(name, func(t *testing.T) { test(newInspectRig(t, servers...)) })
	}
	run("cycle over two PostgreSQL servers", inspectCycleByApplicationName, first, second)
	run("names of services make no deadlock", inspectTwoServices, first, second)
	run("PostgreSQL orphan", inspectPostgresOrphan, first, second)
	run("PostgreSQL chains", inspectPostgresChains, first, first)
	run("PostgreSQL privileges", inspectPrivileges, first)
	for _, product := range dbtest.InnoDBs() {
		innodb := startInspected(t, product, innodbNaming...)
		run("cycle over PostgreSQL and "+string(product), inspectCycleByApplicationName, first, innodb)
		run("cycle by comment with "+string(product), inspectCycleByComment, first, innodb)
		run("cycle by XID with "+string(product), inspectCycleByXID, innodb, first)
		run(string(product)+" orphans", inspectInnoDBOrphans, innodb)
		run(string(product)+" chains", inspectInnoDBChains, innodb, innodb)
		run(string(product)+" privileges", inspectPrivileges, innodb)
	}
	plain := startInspected(t, dbtest.MariaDB)
	run("cycle under MariaDB's defaults", inspectCycleUnderMariaDBDefaults, first, plain)
	run("MariaDB's defaults", inspectMariaDBDefaults, plain)
	run("a server goes down", inspectDownServer, first, second)
}

func inspectCycleByApplicationName(r inspectRig) {
	survivor := r.cross(func(server int, txn string) *dbtest.Session { return r.begin(server, txn) }, "")
	// The youngest of all is only in the queue, so ending it would cure nothing.
	r.begin(0, "", updateRow(1))
	r.inspect("--html "+r.path("page.html"), statusViolation, "Deadlock on db1 and db2", "g2 is the youngest", updateRow(1), "1 other session", "1 of 5 open")
	if page := string(r.read("page.html")); !strings.Contains(page, "g2 is the youngest") || strings.Contains(page, dbtest.Password) {
		r.Errorf("the page is\n%s", page)
	}
	r.cure("", "g2")
	r.must(survivor.Wait())
	r.inspect("", statusHolds, "clean: 0 deadlocks")
}

func inspectCycleByComment(r inspectRig) {
	survivor := r.cross(func(server int, _ string) *dbtest.Session { return r.begin(server, "web") }, "/* job NAME */ ")
	r.cure(`--txn job.(\w+)`, "g2")
	r.must(survivor.Wait())
}

func inspectCycleByXID(r inspectRig) {
	survivor := r.cross(func(server int, txn string) *dbtest.Session {
		if server == 0 {
			return r.session(server, "").Run("XA START '" + txn + "', 'branch'")
		}
		return r.begin(server, "txn:"+txn)
	}, "")
	r.inspect("", statusViolation, "by XID and attribute")
	r.cure("", "g2")
	r.must(survivor.Wait())
}

// inspectTwoServices has four clients of two services, which would be a cycle if a service were a
// transaction. The servers can't tell, however young the waits are, until the user says so.
func inspectTwoServices(r inspectRig) {
	survivor := r.cross(func(server int, txn string) *dbtest.Session {
		return r.begin(server, map[string]string{"g1": "orders", "g2": "billing"}[txn])
	}, "")
	const pattern = "^(?:application|program)_name=(.+)"
	r.inspect("", statusUndecided, "0 deadlocks", "4 of 4 open sessions could not be placed", "Possible deadlock on db1 and db2", pattern)
	r.cure("--txn "+pattern, "billing")
	r.must(survivor.Wait())
}

// inspectCycleUnderMariaDBDefaults names every statement, but the server does not show those of idle sessions.
func inspectCycleUnderMariaDBDefaults(r inspectRig) {
	survivor := r.cross(func(server int, _ string) *dbtest.Session { return r.begin(server, "") }, "/* txn=NAME */ ")
	output := r.inspect("", statusUndecided, "Possible deadlock on db1 and db2", "performance_schema = ON")
	r.query(r.servers[1], regexp.MustCompile(`KILL CONNECTION \d+`).FindString(output))
	r.must(survivor.Wait())
}

func inspectPostgresOrphan(r inspectRig) {
	// The JDBC driver's names for two branches of "tm1:8", and one that only seems to be in the way.
	r.begin(0, "", updateRow(2), "PREPARE TRANSACTION '1_dG0xOjg=_MQ=='")
	r.begin(1, "", updateRow(2), "PREPARE TRANSACTION '1_dG0xOjg=_Mg=='")
	r.begin(0, "", "SELECT * FROM t", "PREPARE TRANSACTION 'it''s a reader'")
	waiter := r.begin(0, "", "LOCK t IN SHARE MODE")
	r.inspect("", statusHolds, "branch 'it''s a reader'")
	output := r.inspect("--older-than 1ms", statusViolation, "3 prepared transactions older", "Only its coordinator knows",
		"blocks   db1 process "+waiter.ID, "sibling  db2 branch '1_dG0xOjg=_Mg=='", "Blocking 1 session: db1 branch '1_dG0xOjg=_MQ=='")
	if strings.Count(output, "blocks  ") != 1 || len(r.prepared()) != 3 {
		r.Errorf("one branch blocks, and all must stay prepared:\n%s", output)
	}
	r.query(r.servers[0], "ROLLBACK PREPARED '1_dG0xOjg=_MQ=='", "ROLLBACK PREPARED 'it''s a reader'")
	r.query(r.servers[1], "ROLLBACK PREPARED '1_dG0xOjg=_Mg=='")
	r.must(waiter.Wait())
}

func inspectPostgresChains(r inspectRig) {
	reader := r.begin(0, "", "SELECT * FROM t")
	alter := r.begin(0, "", "ALTER TABLE t ADD m INT")
	queued := r.begin(0, "", "SELECT n FROM t")
	holder := r.session(0, "").Run("SELECT pg_advisory_lock(-7)")
	r.session(0, "").Send("SELECT pg_advisory_lock(-7)")
	r.inspect("", statusHolds, "the same server as db1", "Blocking 2 sessions: db1 process "+reader.ID, "\n  └─ db1 process "+alter.ID,
		"AccessExclusiveLock on t", "\n     └─ db1 process "+queued.ID, "Blocking 1 session: db1 process "+holder.ID, "advisory lock -7")
}

func inspectInnoDBChains(r inspectRig) {
	reader := r.begin(0, "", "SELECT * FROM t WHERE id = 3 LOCK IN SHARE MODE")
	writer := r.begin(0, "", updateRow(3))
	r.inspect("", statusHolds, "Blocking 1 session: db1 connection "+reader.ID, "row (3) of test.t")
	alter := r.session(0, "").Send("LOCK TABLES t WRITE")
	queued := r.session(0, "").Send("SELECT n FROM t")
	holder := r.session(0, "").Run("SELECT GET_LOCK('job', 0)")
	r.session(0, "").Send("SELECT GET_LOCK('job', 100)")
	r.inspect("", statusHolds, "the same server as db1", "Blocking 3 sessions: db1 connection "+reader.ID, "\n  └─ db1 connection "+writer.ID,
		"\n  └─ db1 connection "+alter.ID, "on table test.t", "\n     └─ db1 connection "+queued.ID,
		"Blocking 1 session: db1 connection "+holder.ID, "the named lock 'job'")
}

func (r inspectRig) prepareXA(xid string, row int) *dbtest.Session {
	return r.session(0, "").Run("XA START "+xid, updateRow(row), "XA END "+xid, "XA PREPARE "+xid)
}

func inspectInnoDBOrphans(r inspectRig) {
	const binary = "X'00ff','b',7"
	first := r.prepareXA(binary, 2)
	waiter := r.begin(0, "", updateRow(2))
	r.inspect("--older-than 0s", statusViolation, "1 prepared transaction older", "branch "+binary, "blocks   db1 connection "+waiter.ID)
	first.Close()
	r.inspect("--older-than 0s", statusViolation, "1 prepared transaction older", "Blocking 1 session: db1 branch "+binary)
	r.prepareXA("'other'", 3).Close()
	r.inspect("--older-than 0s", statusViolation, "2 prepared transactions older", "branch 'other'", "does not say which", "blocks   db1 connection "+waiter.ID)
	r.query(r.servers[0], "XA ROLLBACK "+binary, "XA ROLLBACK 'other'")
	r.must(waiter.Wait())
}

func inspectMariaDBDefaults(r inspectRig) {
	holder := r.session(0, "").Run("SELECT GET_LOCK('job', 0)")
	r.session(0, "").Send("SELECT GET_LOCK('job', 100)")
	branch := r.prepareXA("'g1'", 2)
	r.begin(0, "", updateRow(2))
	r.inspect("", statusHolds, "Blocking 1 session: db1 connection "+holder.ID, "branch 'g1'", "blocks   db1", "performance_schema = ON")
	r.session(0, "").Send("ALTER TABLE t ADD m INT")
	r.inspect("--json", statusUndecided, "the holder of a table metadata lock is not known", "oldest first: connection "+branch.ID)
}

func inspectPrivileges(r inspectRig) {
	r.Log(r.expect(r.startAs("nobody"), statusUndecided, "GRANT ", "undecided"))
	if s := r.servers[0]; s.Product != dbtest.Postgres {
		r.query(s, "GRANT PROCESS ON *.* TO nobody@localhost")
		output := r.expect(r.startAs("nobody"), statusUndecided, "GRANT SELECT ON performance_schema")
		if strings.Contains(output, "GRANT XA_RECOVER_ADMIN") != (s.Product == dbtest.MySQL) {
			r.Error(output)
		}
	}
	r.expect(r.startAs("stranger"), statusUndecided, "can't be read")
}

func inspectDownServer(r inspectRig) {
	watch := r.startAs("reader", "--watch", "--interval", "10ms", "--html", r.path("page.html"))
	await := func(verdict string) {
		for !strings.Contains(string(r.read("page.html")), "inspect: "+verdict) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	await("clean")
	r.servers[1].Kill()
	r.inspect("", statusUndecided, "db2 can't be read")
	await("undecided")
	r.servers[1].Restart()
	await("clean")
	r.must(watch.Process.Signal(syscall.SIGINT))
	r.expect(watch, statusHolds, "db2 can't be read")
}
