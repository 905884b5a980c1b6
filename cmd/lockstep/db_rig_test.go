//go:build servers

package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testtools/dbtest"
	"github.com/lockstep/lockstep/spec"
)

// bankRig runs "lockstep db" as a process of its own, on servers of its own.
type bankRig struct {
	*testing.T
	servers []*dbtest.Server
	dir     string
}

func newBankRig(t *testing.T, products ...dbtest.Product) *bankRig {
	rig := &bankRig{T: t, dir: t.TempDir()}
	for _, product := range products {
		rig.servers = append(rig.servers, dbtest.Start(t, product))
	}
	return rig
}

// with is the rig with another test and folder, on the same servers.
func (r *bankRig) with(t *testing.T) *bankRig { return &bankRig{t, r.servers, t.TempDir()} }

func (r *bankRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *bankRig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *bankRig) read(name string) []byte {
	text, _ := os.ReadFile(r.path(name)) // One that is not there yet is empty.
	return text
}

type bankProcess struct {
	*exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

func (r *bankRig) launch(args ...string) *bankProcess {
	p := &bankProcess{Cmd: exec.Command("lockstep", args...), exited: make(chan struct{})}
	p.Stdout, p.Stderr, p.SysProcAttr = &p.output, &p.output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	r.must(p.Start())
	go func() {
		_ = p.Wait() // The status is read from ProcessState.
		close(p.exited)
	}()
	r.Cleanup(p.kill)
	return p
}

func (p *bankProcess) kill() {
	_ = p.Process.Kill() // It may have ended.
	<-p.exited
}

// start runs "lockstep db" with the words given, the folder and the servers.
func (r *bankRig) start(words string) *bankProcess {
	args := slices.Concat([]string{"db"}, strings.Fields(words), []string{"--dir", r.dir})
	for _, s := range r.servers {
		args = append(args, s.URL())
	}
	return r.launch(args...)
}

// expect waits for a process, and checks its status, its words, and that no password got out.
func (r *bankRig) expect(p *bankProcess, status exitStatus, words ...string) string {
	r.Helper()
	<-p.exited
	output := p.output.String()
	if p.ProcessState.ExitCode() != int(status) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(output, w) }) {
		r.Fatalf("want status %d and %q, got %v:\n%.3000s", status, words, p.ProcessState, output)
	}
	for _, text := range [][]byte{p.output.Bytes(), r.read("coordinator.log"), r.read("protocol.jsonl"), r.read("clients.jsonl")} {
		if bytes.Contains(text, []byte(dbtest.Password)) {
			r.Fatalf("the password is in %.200q", text)
		}
	}
	return output
}

type bankReport struct {
	Transfers, Timeouts, Prepared int
	Total, Opening                int64
	Counts                        spec.Counts
	Tables                        []string
	Recovered                     struct{ Committed, Aborted int }
	SlowestBreak                  time.Duration `json:"slowest_break_ns"`
}

func (r *bankRig) report(p *bankProcess, status exitStatus) (report bankReport) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.expect(p, status)), &report))
	return report
}

// await returns once the history holds so many committed transfers.
func (r *bankRig) await(p *bankProcess, transfers int) {
	r.Helper()
	for r.committed() < transfers {
		select {
		case <-p.exited:
			r.Fatalf("it ended after %d transfers: %v\n%.3000s", r.committed(), p.ProcessState, &p.output)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (r *bankRig) committed() int {
	return bytes.Count(r.read("clients.jsonl"), []byte(`"type":"ok","f":"transfer"`))
}

// query returns the last column of each row, on a connection of its own.
func (r *bankRig) query(s *dbtest.Server, statements ...string) (values []string) {
	r.Helper()
	db := s.Open()
	defer db.Close()
	conn, err := db.Conn(r.Context())
	r.must(err)
	defer conn.Close()
	for _, statement := range statements {
		rows, err := conn.QueryContext(r.Context(), statement)
		r.must(err)
		columns, _ := rows.Columns()
		for value := new(sql.NullString); rows.Next(); values = append(values, value.String) {
			r.must(rows.Scan(slices.Repeat([]any{value}, len(columns))...))
		}
		r.must(rows.Err())
	}
	return values
}

// prepared asks the servers themselves.
func (r *bankRig) prepared() (branches []string) {
	for _, s := range r.servers {
		if s.Product == dbtest.Postgres {
			branches = append(branches, r.query(s, "SELECT gid FROM pg_prepared_xacts")...)
		} else {
			branches = append(branches, r.query(s, "XA RECOVER")...)
		}
	}
	return branches
}

func (r *bankRig) prepare(s *dbtest.Server, name, statement string) {
	if name = " '" + name + "'"; s.Product == dbtest.Postgres {
		r.query(s, "BEGIN", statement, "PREPARE TRANSACTION"+name)
	} else {
		r.query(s, "XA START"+name, statement, "XA END"+name, "XA PREPARE"+name)
	}
}
