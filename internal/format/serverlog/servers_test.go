//go:build servers

package serverlog

import (
	"database/sql"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
)

var record = flag.Bool("record", false, "replace the logs in testdata with those of this run")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// play runs statements on one connection, with the extended protocol or the simple one. Some are meant to fail.
func play(t *testing.T, server *dbtest.Server, extended bool, statements ...string) {
	db := server.Open()
	defer db.Close()
	conn := must(db.Conn(t.Context()))
	defer conn.Close()
	for _, statement := range statements {
		var err error
		if extended && !strings.Contains(statement, ";") {
			var rows *sql.Rows
			if rows, err = conn.QueryContext(t.Context(), statement); err == nil {
				err = rows.Close()
			}
		} else {
			_, err = conn.ExecContext(t.Context(), statement)
		}
		if err != nil {
			t.Log(statement, err)
		}
	}
}

func setting(t *testing.T, server *dbtest.Server, query string) (value string) {
	if err := server.Open().QueryRow(query).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

// awaitCollector logs a mark, and waits until it has reached all the files that the collector writes.
func awaitCollector(t *testing.T, server *dbtest.Server, folder, mark string) {
	play(t, server, false, "SELECT '"+mark+"'")
	for _, name := range []string{"all.log", "all.csv", "all.json"} {
		for deadline := time.Now().Add(time.Minute); !strings.Contains(string(must(os.ReadFile(filepath.Join(folder, name)))), mark); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s lacks %q", name, mark)
			}
		}
	}
}

func keep(t *testing.T, name, text string) {
	if *record {
		if err := os.WriteFile(filepath.Join("testdata", name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestServersWritePostgresLogsThatAgreeInEveryFormat(t *testing.T) {
	for name, settings := range map[string][]string{
		"simple":   {"log_statement=all"},
		"extended": {"log_statement=all", "log_duration=on", "log_error_verbosity=verbose", "log_line_prefix=%t [%p]: [%l-1] user=%u,db=%d "},
		"duration": {"log_min_duration_statement=0", "log_line_prefix=%m:%r:%u@%d:%c:", "log_timezone=Asia/Dubai"},
	} {
		t.Run(name, func(t *testing.T) {
			server := dbtest.Start(t, dbtest.Postgres, append(settings, "logging_collector=on", "log_destination=stderr,csvlog,jsonlog", "log_filename=all.log")...)
			extended := name != "simple"
			play(t, server, extended,
				"CREATE TABLE a (n INT UNIQUE DEFERRABLE INITIALLY DEFERRED, note TEXT)",
				"BEGIN", "INSERT INTO a VALUES (1, 'x\nPREPARE TRANSACTION ''quoted''')", "PREPARE TRANSACTION 'good'", "commit\nprepared 'good'",
				"COMMIT PREPARED 'good'", "ROLLBACK PREPARED 'good'",
				"BEGIN", "INSERT INTO a VALUES (1)", "PREPARE TRANSACTION 'duplicate'", "ROLLBACK PREPARED 'duplicate'",
				"BEGIN", "SELECT nothing", "PREPARE TRANSACTION 'failed'",
				"BEGIN", "SAVEPOINT s", "SELECT 1/0", "ROLLBACK TO s", "PREPARE TRANSACTION 'saved'", "ROLLBACK PREPARED 'saved'",
				"PREPARE TRANSACTION 'idle'",
				"BEGIN; SELECT $x$; COMMIT PREPARED 'no'$x$; /* ; */ PREPARE TRANSACTION 'it''s';",
				"BEGIN", "COMMIT PREPARED 'it''s'", "ROLLBACK",
				"BEGIN", "INSERT /* txn=alone */ INTO a VALUES (2)", "COMMIT",
				"BEGIN", "PREPARE TRANSACTION 'last'")
			folder := filepath.Join(setting(t, server, "SHOW data_directory"), "log")
			awaitCollector(t, server, folder, "before the kill") // It is killed too, and loses what it has not written.
			server.Kill()
			server.Restart()
			play(t, server, extended, "COMMIT PREPARED $$it's$$")
			awaitCollector(t, server, folder, "at the end")
			for _, extension := range []string{".log", ".csv", ".json"} {
				text := string(must(os.ReadFile(filepath.Join(folder, "all"+extension))))
				expectEvents(t, name+extension, text, postgresEvents)
				if name == "simple" || extension == ".log" {
					keep(t, "postgres-"+name+extension, text)
				}
			}
		})
	}
}

func TestServersWriteBinaryLogsThatAgreeInEveryFormat(t *testing.T) {
	for _, product := range dbtest.InnoDBs() {
		t.Run(string(product), func(t *testing.T) {
			program, settings := "mysqlbinlog", []string{"log-bin=binlog", "binlog-format=ROW"}
			if product == dbtest.MySQL {
				if program = os.Getenv("LOCKSTEP_MYSQLBINLOG"); program == "" {
					t.Skip("set LOCKSTEP_MYSQLBINLOG to MySQL's own mysqlbinlog")
				}
				settings = append(settings, "binlog-rows-query-log-events=ON")
			}
			server := dbtest.Start(t, product, settings...)
			branch := func(id string, rest ...string) []string {
				return append([]string{"XA START " + id, "INSERT INTO a VALUES ('x\nXA COMMIT X''00'',X'''',1\n')", "XA END " + id}, rest...)
			}
			play(t, server, false, "CREATE TABLE a (note TEXT)", "BEGIN", "INSERT /* txn=alone */ INTO a VALUES ('')", "COMMIT")
			play(t, server, false, append([]string{"SET binlog_format = STATEMENT"}, branch("'good','b',7", "XA PREPARE 'good','b',7", "XA COMMIT 'good','b',7")...)...)
			play(t, server, false, branch("'one'", "XA COMMIT 'one' ONE PHASE")...)
			play(t, server, false, branch("0x00ff", "XA PREPARE 0x00ff")...)
			server.Kill()
			server.Restart()
			play(t, server, false, "XA ROLLBACK 0x00ff")
			binlogs := must(filepath.Glob(filepath.Join(setting(t, server, "SELECT @@datadir"), "binlog.0*")))
			for _, flags := range [][]string{{"--no-defaults", "-vv"}, {"--no-defaults", "-vv", "--base64-output=decode-rows"}} {
				command := exec.CommandContext(t.Context(), program, append(flags, binlogs...)...)
				command.Env = append(os.Environ(), "TZ=XYZ-5:30")
				text := string(must(command.Output()))
				expectEvents(t, strings.Join(flags, " "), text, binlogEvents[string(product)])
				keep(t, strings.ToLower(string(product))+".sql", text)
			}
		})
	}
}
