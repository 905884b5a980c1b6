//go:build servers

package explain

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

// cureCase is a script that deadlocks, and the same after its cure. Steps are divided by "|",
// and start with the letter of their session. Each session begins in a transaction.
type cureCase struct {
	diagnosis string
	// advice is the part of the printed cure that the second script follows.
	advice         string
	broken, healed string
}

var schema = []string{
	"DROP TABLE IF EXISTS kid, t, u, copied",
	"CREATE TABLE t (id INT PRIMARY KEY, k INT, n INT DEFAULT 0)", "CREATE INDEX t_k ON t (k)",
	"INSERT INTO t (id, k) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 7), (8, 8), (100, 100)",
	"CREATE TABLE kid (parent INT, FOREIGN KEY (parent) REFERENCES t (id))",
	"CREATE TABLE u (id SERIAL PRIMARY KEY, name VARCHAR(9) UNIQUE, n INT DEFAULT 0)", "INSERT INTO u (name) VALUES ('m'), ('z')",
	"CREATE TABLE copied (id SERIAL, n INT)",
}

// shorthand keeps the scripts readable.
var shorthand = strings.NewReplacer(
	"set ", "UPDATE t SET n = n + 1 WHERE ", "lock ", "SELECT * FROM t WHERE ", "add ", "INSERT INTO u (name) VALUES ",
	" upsert", " ON DUPLICATE KEY UPDATE n = n + 1", " sorted", " ORDER BY id FOR UPDATE",
)

var sharedCures = []cureCase{
	{
		"opposite-order", "take them all first with SELECT ... ORDER BY id FOR UPDATE",
		"a set id = 1|b set id = 2|a set id = 2|b set id = 1",
		"a lock id IN (1, 2) sorted|a set id = 1|b lock id IN (2, 1) sorted|b set id = 2|a set id = 2|b set id = 1",
	},
	{
		"partly-sorted", "lock all its rows in its first statement",
		"a lock id = 2 sorted|b lock id IN (1, 2) sorted|a lock id = 1 sorted",
		"a lock id IN (1, 2) sorted|b lock id IN (1, 2) sorted|a lock id = 1 sorted",
	},
	{
		"insert-order", "sort the rows by the unique key",
		"a add ('b')|b add ('p')|a add ('p')|b add ('b')",
		"a add ('b')|b add ('b')|a add ('p')|b add ('p')",
	},
	{
		"batch", "in small chunks by primary key, with a commit after each",
		"a set id = 8|b set id < 9|a set id = 1",
		"a set id = 8|b set id < 5|b COMMIT|b set id BETWEEN 5 AND 8|a set id = 1",
	},
	{
		"chunked-batch", "pass over the rows that are locked",
		"a set id = 8|b lock id < 9 ORDER BY id LIMIT 8 FOR UPDATE|a set id = 1",
		"a set id = 8|b lock id < 9 ORDER BY id LIMIT 8 FOR UPDATE SKIP LOCKED|a set id = 1",
	},
}

var postgresCures = []cureCase{
	{
		"foreign-key", "use FOR NO KEY UPDATE",
		"a lock id = 1 FOR UPDATE|b lock id = 2 FOR UPDATE|a INSERT INTO kid VALUES (2)|b INSERT INTO kid VALUES (1)",
		"a lock id = 1 FOR NO KEY UPDATE|b lock id = 2 FOR NO KEY UPDATE|a INSERT INTO kid VALUES (2)|b INSERT INTO kid VALUES (1)",
	},
	{
		"insert-against-change", "Write tables and keys in one order",
		"a set id = 1|b add ('p')|a add ('p')|a wait|b set id = 1",
		"a set id = 1|b set id = 1|a add ('p')|b add ('p')",
	},
	{
		"lock-upgrade", "read the row FOR UPDATE",
		"a lock id = 1 FOR SHARE|b lock id = 1 FOR SHARE|a set id = 1|b set id = 1",
		"a lock id = 1 FOR UPDATE|b lock id = 1 FOR UPDATE|a set id = 1|b set id = 1",
	},
	{
		"table-lock-upgrade", "before the transaction reads or writes the table",
		"a SELECT * FROM u|b SELECT * FROM u|a TRUNCATE u|b TRUNCATE u",
		"a LOCK u|a SELECT * FROM u|b LOCK u|b SELECT * FROM u|a TRUNCATE u|b TRUNCATE u",
	},
	{"table-locks", "in one order everywhere", "a LOCK t|b LOCK u|a LOCK u|b LOCK t", "a LOCK t|b LOCK t|a LOCK u|b LOCK u"},
	{
		"advisory-order", "in rising order of their keys",
		"a SELECT pg_advisory_xact_lock(1)|b SELECT pg_advisory_xact_lock(2)|a SELECT pg_advisory_xact_lock(2)|b SELECT pg_advisory_xact_lock(1)",
		"a SELECT pg_advisory_xact_lock(1)|b SELECT pg_advisory_xact_lock(1)|a SELECT pg_advisory_xact_lock(2)|b SELECT pg_advisory_xact_lock(2)",
	},
	{
		"advisory-upgrade", "Take the exclusive lock from the start",
		"a SELECT pg_advisory_lock_shared(1)|b SELECT pg_advisory_lock_shared(1)|a SELECT pg_advisory_lock(1)|b SELECT pg_advisory_lock(1)",
		"a SELECT pg_advisory_lock(1)|b SELECT pg_advisory_lock(1)",
	},
	{
		// In both scripts, b rolls back and starts over.
		"session-advisory-lock", "use pg_advisory_xact_lock, which a rollback releases",
		"a SELECT pg_advisory_lock(1)|b SELECT pg_advisory_lock(2)|a SELECT pg_advisory_lock(2)|b ROLLBACK|b BEGIN|b SELECT pg_advisory_lock(1)",
		"a SELECT pg_advisory_xact_lock(1)|b SELECT pg_advisory_xact_lock(2)|a SELECT pg_advisory_xact_lock(2)|b ROLLBACK|b BEGIN|b SELECT pg_advisory_xact_lock(1)",
	},
	{
		"index-build-advisory-lock", "Poll with pg_try_advisory_lock",
		"a COMMIT|b COMMIT|a SELECT pg_advisory_lock(1)|b SELECT pg_advisory_lock(1)|a CREATE INDEX CONCURRENTLY ON t (n)",
		"a COMMIT|b COMMIT|a SELECT pg_try_advisory_lock(1)|b SELECT pg_try_advisory_lock(1)|a CREATE INDEX CONCURRENTLY ON t (n)|b SELECT pg_try_advisory_lock(1)",
	},
	{
		"index-build", "one index build or schema change on a table at a time",
		"a COMMIT|b set id = 1|a CREATE INDEX CONCURRENTLY ON t (n)|b ALTER TABLE t ADD m INT",
		"a COMMIT|b set id = 1|b ALTER TABLE t ADD m INT|b COMMIT|a CREATE INDEX CONCURRENTLY ON t (n)",
	},
}

var innodbCures = []cureCase{
	{
		"two-indexes", "change the rows by primary key",
		"a set id = 1|b set k = 1|a DELETE FROM t WHERE id = 1",
		"a set id = 1|b SELECT id FROM t WHERE k = 1|b set id = 1|a DELETE FROM t WHERE id = 1",
	},
	{
		"foreign-key", "Lock every parent row",
		"a set id = 1|b set id = 2|a INSERT INTO kid VALUES (2)|b INSERT INTO kid VALUES (1)",
		"a lock id IN (1, 2) sorted|a set id = 1|b lock id IN (1, 2) sorted|b set id = 2|a INSERT INTO kid VALUES (2)|b INSERT INTO kid VALUES (1)",
	},
	{
		"gap-insert", "use INSERT ... ON DUPLICATE KEY UPDATE, in place of locking a row that is not there",
		"a lock id = 20 FOR UPDATE|b lock id = 30 FOR UPDATE|a INSERT INTO t (id) VALUES (20)|b INSERT INTO t (id) VALUES (30)",
		"a INSERT INTO t (id) VALUES (20) upsert|b INSERT INTO t (id) VALUES (30) upsert",
	},
	{
		"update-into-gap", "change the rows by primary key",
		"a lock k = 7 FOR UPDATE|b lock k = 100 FOR UPDATE|a UPDATE t SET k = 200 WHERE k = 7|b UPDATE t SET k = 7 WHERE k = 100",
		"a lock k = 7|b lock k = 100|a UPDATE t SET k = 200 WHERE id = 7|b UPDATE t SET k = 7 WHERE id = 100",
	},
	{
		"insert-behind-duplicate", "Insert keys in rising order",
		"a add ('q')|b add ('q')|a add ('p')",
		"a add ('p')|b add ('q')|a add ('q')",
	},
	{
		"shared-gap", "READ COMMITTED",
		"a lock id = 20 LOCK IN SHARE MODE|b lock id = 30 LOCK IN SHARE MODE|a INSERT INTO t (id) VALUES (20)|b INSERT INTO t (id) VALUES (30)",
		"a COMMIT|a SET TRANSACTION ISOLATION LEVEL READ COMMITTED|a BEGIN|b COMMIT|b SET TRANSACTION ISOLATION LEVEL READ COMMITTED|b BEGIN|" +
			"a lock id = 20 LOCK IN SHARE MODE|b lock id = 30 LOCK IN SHARE MODE|a INSERT INTO t (id) VALUES (20)|b INSERT INTO t (id) VALUES (30)",
	},
	{
		"duplicate-key", "hold GET_LOCK on it until the transaction ends",
		"a add ('q')|b add ('q')|c add ('q')|a ROLLBACK",
		"a DO GET_LOCK('q', 99)|a add ('q')|b DO GET_LOCK('q', 99)|b add ('q')|c DO GET_LOCK('q', 99)|c add ('q')|a ROLLBACK",
	},
	{
		"upsert-same-key", "hold GET_LOCK on it until the transaction ends",
		"a add ('q') upsert|b add ('q') upsert|c add ('q') upsert|a ROLLBACK",
		"a DO GET_LOCK('q', 99)|a add ('q') upsert|b DO GET_LOCK('q', 99)|b add ('q') upsert|c DO GET_LOCK('q', 99)|c add ('q') upsert|a ROLLBACK",
	},
	{
		"lock-upgrade", "read the row FOR UPDATE",
		"a lock id = 1 LOCK IN SHARE MODE|b lock id = 1 LOCK IN SHARE MODE|a set id = 1|b set id = 1",
		"a lock id = 1 FOR UPDATE|b lock id = 1 FOR UPDATE|a set id = 1|b set id = 1",
	},
}

const searchRegion = "SELECT id FROM g FORCE INDEX (p) WHERE MBRWithin(p, ST_GeomFromText('POLYGON((0 0, 0 9, 9 9, 9 0, 0 0))'))"

// mariadbCures have scripts that rely on MariaDB's locks and defaults.
var mariadbCures = []cureCase{
	{
		"upsert-gap", "Upsert keys in rising order",
		"a add ('z') upsert|b add ('m') upsert|a add ('c') upsert|b add ('p') upsert",
		"a add ('c') upsert|b add ('m') upsert|a add ('z') upsert|b add ('p') upsert",
	},
	{
		"spatial-predicate", "Search the region with a plain SELECT",
		"a " + searchRegion + " LOCK IN SHARE MODE|b " + searchRegion + " LOCK IN SHARE MODE|a INSERT INTO g VALUES (2, POINT(2, 2))|b INSERT INTO g VALUES (3, POINT(3, 3))",
		"a " + searchRegion + "|b " + searchRegion + "|a INSERT INTO g VALUES (4, POINT(2, 2))|b INSERT INTO g VALUES (5, POINT(3, 3))",
	},
	{
		"auto-increment", "split the bulk insert",
		"a set id = 2|b INSERT INTO copied (n) SELECT n FROM t WHERE id < 3|a INSERT INTO copied (n) VALUES (0)",
		"a set id = 2|b INSERT INTO copied (n) SELECT n FROM t WHERE id = 1|b INSERT INTO copied (n) SELECT n FROM t WHERE id = 2|a INSERT INTO copied (n) VALUES (0)",
	},
}

// play runs a script on fresh tables. It returns the sessions' errors, but for duplicate keys, and what the server logged.
func play(s *dbtest.Server, script string) (failures []string, log string) {
	admin := s.Session("").Run(schema...)
	defer admin.Close()
	logged, sessions := len(s.Log()), map[string]*dbtest.Session{}
	for step := range strings.SplitSeq(script, "|") {
		name, statement, _ := strings.Cut(step, " ")
		if sessions[name] == nil {
			sessions[name] = s.Session("").Run("BEGIN")
		}
		if statement == "wait" { // PostgreSQL looks for a cycle only once, so the other session becomes the victim.
			admin.Run("SELECT pg_sleep(0.2)")
			continue
		}
		sessions[name].Send(shorthand.Replace(statement))
	}
	all := slices.Collect(maps.Values(sessions))
	errs := make([]error, len(all))
	var ending sync.WaitGroup
	for i, session := range all {
		ending.Go(func() {
			errs[i] = session.Send("COMMIT").Wait()
			session.Close()
		})
	}
	ending.Wait()
	for _, err := range errs {
		if err != nil && !strings.Contains(strings.ToLower(err.Error()), "duplicate") {
			failures = append(failures, err.Error())
		}
	}

	return failures, s.Log()[logged:]
}

func tryCures(t *testing.T, s *dbtest.Server, cases ...[]cureCase) {
	for _, c := range slices.Concat(cases...) {
		t.Run(string(s.Product)+"/"+c.diagnosis, func(t *testing.T) {
			failures, log := play(s, c.broken)
			all := readAll(t, log)
			if len(failures) != 1 || len(all) != 1 || all[0].Name != c.diagnosis || !strings.Contains(all[0].Cure, c.advice) {
				t.Fatalf("want one deadlock with the advice %q, got %q and %v\n%s", c.advice, failures, texts(all), log)
			}
			if failures, log := play(s, c.healed); len(failures) > 0 || len(readAll(t, log)) > 0 {
				t.Errorf("after the cure: %q\n%s", failures, log)
			}
		})
	}
}

func TestServersAreCuredAsPrinted(t *testing.T) {
	tryCures(t, dbtest.Start(t, dbtest.Postgres, "deadlock_timeout=20ms"), sharedCures, postgresCures)
	for _, product := range dbtest.InnoDBs() {
		s := dbtest.Start(t, product, "innodb_print_all_deadlocks=ON", "innodb_file_per_table=OFF")
		tryCures(t, s, sharedCures, innodbCures)
		if product == dbtest.MariaDB {
			s.Session("").Run("CREATE TABLE g (id INT PRIMARY KEY, p POINT NOT NULL, SPATIAL INDEX (p))", "INSERT INTO g VALUES (1, POINT(1, 1))")
			tryCures(t, s, mariadbCures)
		}
	}
}
