package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/transfers"
)

func Fuzz2PC(f *testing.F) { fuzz.Native(f, transfers.TwoPhaseCommit) }

// FuzzStrawman is meant to fail under -fuzz, so it has no corpus.
func FuzzStrawman(f *testing.F) { fuzz.Native(f, transfers.Strawman) }
