package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

type checkedLine struct {
	File, Verdict, Reason string
	Violations            []struct {
		Rule  string
		Lines []int
	}
}

// checkExpected runs one command on every file that a folder's expected.tsv lists.
func checkExpected(t *testing.T, folder string) {
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	args, rows := []string{"check", "--json"}, [][]string{}
	for line := range strings.Lines(string(table)) {
		row := append(strings.Split(strings.TrimSpace(line), "\t"), "linearizability")
		args, rows = append(args, filepath.Join(folder, row[0])), append(rows, row)
	}
	cmd := exec.Command("lockstep", args...)
	out, _ := cmd.Output()
	if status := cmd.ProcessState.ExitCode(); status != int(statusViolation) {
		t.Errorf("exit status %d", status)
	}
	decoder := json.NewDecoder(bytes.NewReader(out))
	for i, row := range rows {
		var got checkedLine
		if err := decoder.Decode(&got); err != nil || got.File != args[i+2] || got.Verdict != row[1] {
			t.Fatalf("%v: got %+v, %v", row, got, err)
		}
		if row[1] == "invalid" && (got.Violations[0].Rule != row[2] || len(got.Violations[0].Lines) == 0) {
			t.Errorf("%v: got %+v", row, got)
		}
	}
}

func TestCheckCases(t *testing.T) { checkExpected(t, "../../spec/testdata/cases") }

func TestCheckPublicHistories(t *testing.T) {
	folder := os.Getenv("LOCKSTEP_PUBLIC")
	if folder == "" {
		t.Skip("LOCKSTEP_PUBLIC is not set")
	}
	checkExpected(t, folder)
}

func TestCheckLimitsEndInUndecided(t *testing.T) {
	grants := func(w io.Writer, count int) {
		for i := 0; i != count; i++ {
			if _, err := fmt.Fprintf(w, `{"node":"A","event":"grant","txn":%d,"lock":%[1]d,"mode":"X"}`+"\n", i); err != nil {
				return
			}
		}
	}
	for _, limit := range []struct {
		reason, flag string
		// feed leaves the pipe open, so that only the limit can end the check.
		feed func(io.Writer, *os.Process)
	}{
		{"out of time", "--timeout=50ms", func(w io.Writer, _ *os.Process) { grants(w, 3) }},
		{"out of memory", "--memory=8MB", func(w io.Writer, _ *os.Process) { grants(w, -1) }},
		{"interrupt", "--timeout=0", func(w io.Writer, p *os.Process) {
			grants(w, 5000) // More than a pipe holds, so the check has started.
			_ = p.Signal(os.Interrupt)
		}},
	} {
		if limit.reason == "interrupt" && runtime.GOOS == "windows" {
			continue
		}
		var out bytes.Buffer
		cmd := exec.Command("lockstep", "check", "--json", limit.flag, "-")
		cmd.Stdout = &out
		pipe, _ := cmd.StdinPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		limit.feed(pipe, cmd.Process)
		_ = cmd.Wait()
		var got checkedLine
		err := json.Unmarshal(out.Bytes(), &got)
		if status := cmd.ProcessState.ExitCode(); err != nil || status != int(statusUndecided) || got.Verdict != "unknown" || !strings.Contains(got.Reason, limit.reason) {
			t.Errorf("%s: exit status %d, %s", limit.reason, status, &out)
		}
	}
}
