//go:build servers

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

// loggingRig has a PostgreSQL server that logs statements, and another that keeps a binary log.
type loggingRig struct {
	*bankRig
	// oldBytes of the statement log, and oldBinlogs, are from an earlier run.
	oldBytes, oldBinlogs int
}

func (r loggingRig) binlogs() []string {
	paths, err := filepath.Glob(filepath.Join(r.query(r.servers[1], "SELECT @@datadir")[0], "binlog.0*"))
	r.must(err)
	return paths
}

// nextRun is the rig for another run on the same servers, which sees only what they log from now on.
func (r loggingRig) nextRun() loggingRig {
	next := loggingRig{r.with(r.T), len(r.servers[0].Log()), len(r.binlogs())}
	r.query(r.servers[1], "FLUSH BINARY LOGS")
	return next
}

// checkServerLogs runs "lockstep check" on nothing but what the servers have logged.
func (r loggingRig) checkServerLogs(status exitStatus, words ...string) string {
	r.Helper()
	program := "mysqlbinlog"
	if r.servers[1].Product == dbtest.MySQL {
		program = os.Getenv("LOCKSTEP_MYSQLBINLOG")
	}
	printed, err := exec.CommandContext(r.Context(), program, slices.Concat([]string{"--no-defaults"}, r.binlogs()[r.oldBinlogs:])...).Output()
	r.must(err)
	r.must(os.WriteFile(r.path("postgres.log"), []byte(r.servers[0].Log()[r.oldBytes:]), 0o600))
	r.must(os.WriteFile(r.path("innodb.sql"), printed, 0o600))
	check := r.launch("check", "--merge", "--skew", "0", "--txn", `t\d+\.\d+$`, r.path("postgres.log"), r.path("innodb.sql"))
	return r.expect(check, status, words...)
}

func TestServersLogsShowWhetherTheyAgree(t *testing.T) {
	for _, innodb := range dbtest.InnoDBs() {
		t.Run(string(innodb), func(t *testing.T) {
			if innodb == dbtest.MySQL && os.Getenv("LOCKSTEP_MYSQLBINLOG") == "" {
				t.Skip("set LOCKSTEP_MYSQLBINLOG to MySQL's own mysqlbinlog")
			}
			r := loggingRig{bankRig: &bankRig{T: t, dir: t.TempDir(), servers: []*dbtest.Server{
				dbtest.Start(t, dbtest.Postgres, "log_statement=all"),
				dbtest.Start(t, innodb, "log-bin=binlog", "binlog-format=MIXED"),
			}}}
			r.report(r.underKills("--accounts 50", 100, 4), statusHolds)
			t.Log(r.checkServerLogs(statusHolds, "commits", "not checked"))

			const create, insert = "CREATE TABLE orders (n INT)", "INSERT INTO orders VALUES (1)"
			r.query(r.servers[0], create, "BEGIN", insert, "PREPARE TRANSACTION 't0.0'")
			r.query(r.servers[1], create, "XA START 't0.0'", insert, "XA END 't0.0'", "XA PREPARE 't0.0'", "XA COMMIT 't0.0'")
			r.query(r.servers[0], "ROLLBACK PREPARED 't0.0'")
			t.Log(r.checkServerLogs(statusViolation, "agreement: t0.0", "ROLLBACK PREPARED 't0.0'", "XA COMMIT X'74302e30'"))

			if innodb == dbtest.MariaDB {
				r = r.nextRun()
				<-r.start("bank --strawman --transfers 20").exited
				t.Log(r.checkServerLogs(statusViolation, "validity"))
			}
		})
	}
}
