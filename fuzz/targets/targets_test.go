package targets

import (
	"flag"
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/protocols"
)

func Fuzz2PC(f *testing.F)       { fuzzSystem(f, "2pc") }
func FuzzLock(f *testing.F)      { fuzzSystem(f, "lock") }
func FuzzCMHStatic(f *testing.F) { fuzzSystem(f, "cmh-static") }
func FuzzCMHOr(f *testing.F)     { fuzzSystem(f, "cmh-or") }
func FuzzCMH(f *testing.F)       { fuzzSystem(f, "cmh") }
func FuzzCentral(f *testing.F)   { fuzzSystem(f, "central") }
func FuzzBank(f *testing.F)      { fuzzSystem(f, "bank") }

// These are meant to fail under -fuzz, so they have no corpus.
func FuzzStrawman(f *testing.F)     { fuzzSystem(f, "strawman") }
func FuzzCMHPlain(f *testing.F)     { fuzzSystem(f, "cmh-plain") }
func FuzzCentralPlain(f *testing.F) { fuzzSystem(f, "central-plain") }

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
