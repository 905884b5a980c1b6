package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestCheckServerLogs(t *testing.T) {
	const folder = "../../examples/logs/postgres"
	table, err := os.ReadFile(folder + "/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		row := strings.Split(line, "\t")
		cmd := exec.Command("lockstep", strings.Fields("check "+row[0])...)
		cmd.Dir = folder
		out, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.ExitCode(); strconv.Itoa(status) != row[1] || row[2] != "-" && !strings.Contains(string(out), row[2]+": ") {
			t.Errorf("%s: exit status %d\n%s", row[0], status, out)
		}
	}
}
