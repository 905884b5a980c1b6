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

// newLoggingRig has a PostgreSQL server that logs statements, and another that keeps a binary log.
func newLoggingRig(t *testing.T, innodb dbtest.Product) *bankRig {
	return &bankRig{T: t, dir: t.TempDir(), servers: []*dbtest.Server{
		dbtest.Start(t, dbtest.Postgres, "log_statement=all"),
		dbtest.Start(t, innodb, "log-bin=binlog", "binlog-format=MIXED"),
	}}
}

// checkServerLogs runs "lockstep check" on nothing but what the servers have logged.
func (r *bankRig) checkServerLogs(status exitStatus, words ...string) string {
	r.Helper()
	postgres, innodb := r.servers[0], r.servers[1]
	binlogs, err := filepath.Glob(filepath.Join(r.query(innodb, "SELECT @@datadir")[0], "binlog.0*"))
	r.must(err)
	program := "mysqlbinlog"
	if innodb.Product == dbtest.MySQL {
		program = os.Getenv("LOCKSTEP_MYSQLBINLOG")
	}
	printed, err := exec.CommandContext(r.Context(), program, slices.Concat([]string{"--no-defaults"}, binlogs)...).Output()
	r.must(err)
	r.must(os.WriteFile(r.path("postgres.log"), []byte(postgres.Log()), 0o600))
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
			r := newLoggingRig(t, innodb)
			r.report(r.underKills("--accounts 50", 600, 9), statusHolds)
			t.Log(r.checkServerLogs(statusHolds, "commits", "not checked"))

			for _, s := range r.servers {
				r.query(s, "CREATE TABLE orders (n INT)")
				r.prepare(s, "t0.0", "INSERT INTO orders VALUES (1)")
			}
			r.query(r.servers[0], "ROLLBACK PREPARED 't0.0'")
			// This waits until the server has seen the connection that prepared the branch close.
			r.query(r.servers[1], "DO SLEEP(1)", "XA COMMIT 't0.0'")
			t.Log(r.checkServerLogs(statusViolation, "agreement: t0.0", "ROLLBACK PREPARED 't0.0'", "XA COMMIT X'74302e30'"))
		})
	}
}

func TestServersLogsConvictTheStrawman(t *testing.T) {
	r := newLoggingRig(t, dbtest.MariaDB)
	<-r.start("bank --strawman --transfers 200").exited
	t.Log(r.checkServerLogs(statusViolation, "validity"))
}
