package tlc

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

func TestOnlyAnotherFindingReplacesARecord(t *testing.T) {
	dir := t.TempDir()
	text := "\\* module: M\n\\* shows: It holds.\n\\* compare: counts\nINVARIANT Safe\n"
	for file, text := range map[string]string{"a.cfg": text, "M.tla": ""} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := ReadConfig(specs.Open(dir), "a")
	if err != nil {
		t.Fatal(err)
	}
	first := Record{Stamp: c.Stamp(recordVersion), TLC: "old", Workers: 2, Verdict: "valid", States: 5, Depth: 4}
	rerun := first
	rerun.TLC, rerun.Workers, rerun.Depth = "new", 1, 3
	moreStates := rerun
	moreStates.States++
	for _, step := range []struct{ saved, want Record }{{first, first}, {rerun, first}, {moreStates, moreStates}} {
		if err := c.Save(step.saved); err != nil {
			t.Fatal(err)
		}
		if got, err := c.Record(); err != nil || got != step.want {
			t.Errorf("after saving %+v the record is %+v, %v", step.saved, got, err)
		}
	}
}
