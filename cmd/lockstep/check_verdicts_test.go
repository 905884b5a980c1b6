package main

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each row has the arguments, the exit statuses that are right, a rule that must be reported, and the reason.
func TestCheckVerdictsOnLogsAsSystemsWriteThem(t *testing.T) {
	const folder = "testdata/verdicts"
	table, err := os.ReadFile(folder + "/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		row := strings.Split(line, "\t")
		cmd := exec.Command("lockstep", append([]string{"check"}, strings.Fields(row[0])...)...)
		cmd.Dir = folder
		out, _ := cmd.CombinedOutput()
		status := strconv.Itoa(cmd.ProcessState.ExitCode())
		if !slices.Contains(strings.Fields(row[1]), status) || row[2] != "-" && !strings.Contains(string(out), "\n  "+row[2]+": ") {
			t.Errorf("%sexit status %s\n%s", line, status, out)
		}
	}
}
