//go:build linux

// Package dbtest starts throw-away database servers for tests. Each lives in a
// temporary folder, listens on a unix socket only, and is gone when its test ends.
//
// A test file that uses it starts with "//go:build servers", so that only
// "make test-db" runs it. There a server that is not installed is a failure.
package dbtest

import (
	"context"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Password is that of every server's one user, who may do anything.
const Password = "s3cret-Pa55"

const (
	user     = "tester"
	database = "test"
	// startLimit is far above what a start takes, even on a loaded machine.
	startLimit = 3 * time.Minute
)

// Server is one throw-away server. Only its test's goroutine may kill or restart it.
type Server struct {
	Product  Product
	t        testing.TB
	dir      string
	settings []string
	process  *os.Process
	exited   chan struct{}
}

// Start creates a server with an empty database, and waits until it answers.
// Each setting is "name=value", as in the server's own configuration.
func Start(t testing.TB, product Product, settings ...string) *Server {
	t.Helper()
	//nolint:usetesting // t.TempDir is too long for a socket, and closed to the server's user.
	dir, err := os.MkdirTemp("", "lockstep-db-")
	s := &Server{Product: product, t: t, dir: dir, settings: settings}
	s.must(err)
	t.Cleanup(s.remove)
	s.must(os.WriteFile(s.path("password"), []byte(Password), 0o644))
	s.must(os.WriteFile(s.path("init.sql"), []byte(innodbAccount), 0o644))
	s.giveToServer(dir)
	s.giveToServer(s.path("password")) // The umask may have closed the file.
	s.createData()
	s.Restart()
	return s
}

// Open returns a new pool of connections, which is closed when the test ends.
func (s *Server) Open() *sql.DB {
	db, err := sql.Open(s.driver())
	s.must(err)
	s.t.Cleanup(func() { db.Close() })
	return db
}

// Log returns all that the server has logged.
func (s *Server) Log() string {
	text, err := os.ReadFile(s.path("server.log"))
	s.must(err)
	return string(text)
}

// Kill is kill -9 of the server and of every process that it started.
func (s *Server) Kill() {
	// Stopped, it can't fork between the listing and the kill.
	s.must(s.process.Signal(syscall.SIGSTOP))
	for _, child := range childrenOf(s.process.Pid) {
		_ = syscall.Kill(child, syscall.SIGKILL) // It may just have left.
	}
	s.stop(syscall.SIGKILL)
}

// Restart starts a killed server on its old data, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	db, err := sql.Open(s.driver())
	s.must(err)
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	s.launch()
	for failedStarts := 0; ; {
		if err = db.PingContext(ctx); err == nil {
			return
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ctx.Done():
		case <-s.exited:
			// PostgreSQL refuses to start until its killed children are gone.
			if failedStarts++; failedStarts < 10 {
				time.Sleep(time.Duration(failedStarts) * 100 * time.Millisecond)
				s.launch()
				continue
			}
		}
		s.t.Fatalf("%s did not start: %v\n%s", s.Product, err, s.Log())
	}
}

func (s *Server) launch() {
	log, err := os.OpenFile(s.path("server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	s.must(err)
	defer log.Close()
	server := s.command(s.serveArgs())
	server.Stdout, server.Stderr = log, log
	s.must(server.Start())
	exited := make(chan struct{})
	s.process, s.exited = server.Process, exited
	go func() {
		_ = server.Wait() // Being killed is its usual end.
		close(exited)
	}()
}

func (s *Server) command(args []string) *exec.Cmd {
	command := exec.Command(args[0], args[1:]...)
	command.Dir = s.dir
	// Pdeathsig ends the server even if the test panics or times out.
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.credential(), Pdeathsig: s.lastSignal()}
	return command
}

func (s *Server) stop(signal syscall.Signal) {
	_ = s.process.Signal(signal) // It may have been killed before.
	<-s.exited
}

func (s *Server) remove() {
	if s.process != nil {
		s.stop(s.lastSignal())
	}
	s.must(os.RemoveAll(s.dir))
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", s.Product, err)
	}
}
