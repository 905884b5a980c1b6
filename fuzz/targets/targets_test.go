package targets

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols"
)

func Fuzz2PC(f *testing.F)       { fuzzSystem(f, "2pc") }
func Fuzz2PCAppend(f *testing.F) { fuzzSystem(f, "2pc-append") }
func FuzzLock(f *testing.F)      { fuzzSystem(f, "lock") }
func FuzzCMHStatic(f *testing.F) { fuzzSystem(f, "cmh-static") }
func FuzzCMHOr(f *testing.F)     { fuzzSystem(f, "cmh-or") }
func FuzzCMH(f *testing.F)       { fuzzSystem(f, "cmh") }
func FuzzCentral(f *testing.F)   { fuzzSystem(f, "central") }
func FuzzBank(f *testing.F)      { fuzzSystem(f, "bank") }

// These are meant to fail under -fuzz, so they have no corpus.
func FuzzStrawman(f *testing.F)         { fuzzSystem(f, "strawman") }
func Fuzz2PCUnlockedReads(f *testing.F) { fuzzSystem(f, "2pc-unlocked-reads") }
func FuzzCMHPlain(f *testing.F)         { fuzzSystem(f, "cmh-plain") }
func FuzzCentralPlain(f *testing.F)     { fuzzSystem(f, "central-plain") }

var chosenSystem = flag.String("system", "", "the system that FuzzSystem fuzzes; `lockstep list systems` names them")

// FuzzSystem fuzzes any listed system, so that a new protocol needs no target of its own.
func FuzzSystem(f *testing.F) {
	if *chosenSystem == "" {
		f.Skip("choose a system with -system NAME")
	}
	fuzzSystem(f, *chosenSystem)
}

func fuzzSystem(f *testing.F, name string) {
	system, err := protocols.All.System(name)
	if err != nil {
		f.Fatal(err)
	}
	fuzz.Native(f, system)
}

// A system needs no target of its own, but a sound one that has a target needs a corpus.
func TestEverySoundTargetHasACorpus(t *testing.T) {
	source, err := os.ReadFile("targets_test.go")
	if err != nil {
		t.Fatal(err)
	}
	folders, err := os.ReadDir("testdata/fuzz")
	if err != nil {
		t.Fatal(err)
	}
	for _, claim := range protocols.All.Claims() {
		for _, evidence := range claim.Evidence {
			fuzzed, ok := evidence.(catalog.Fuzzed)
			name := "Fuzz" + strings.ReplaceAll(fuzzed.System, "-", "")
			hasTarget := strings.Contains(string(source), `fuzzSystem(f, "`+fuzzed.System+`")`)
			if ok && hasTarget && fuzzed.Breaks == "" && !slices.ContainsFunc(folders, func(f os.DirEntry) bool { return strings.EqualFold(f.Name(), name) }) {
				t.Errorf("%s has no corpus in testdata/fuzz", fuzzed.System)
			}
		}
	}
}
