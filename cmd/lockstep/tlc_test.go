package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAFreshRecordThatTheGoCodeDiffersFromIsStale(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(repository+"/tla")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "deadlock", "results", "cmh-static-loss.json")
	record, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	otherGraph := regexp.MustCompile(`("digest": *")\w{8}`).ReplaceAll(record, []byte("${1}00000000"))
	if err := os.WriteFile(path, otherGraph, 0o666); err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	cmd := newRootCommand()
	cmd.SetOut(&out)
	cmd.SetArgs([]string{"tlc", "--list", "--stale", "--dir", dir, "cmh-static-loss", "cmh-or-overtaking"})
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.HasPrefix(got, "cmh-static-loss ") || strings.Count(got, "\n") != 1 {
		t.Errorf("want only cmh-static-loss, got:\n%s", got)
	}
}
