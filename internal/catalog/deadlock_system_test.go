package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/contention"
)

func FuzzCMH(f *testing.F)     { fuzz.Native(f, contention.CMH) }
func FuzzCentral(f *testing.F) { fuzz.Native(f, contention.Central) }

// These two are meant to fail under -fuzz, so they have no corpus.
func FuzzCMHPlain(f *testing.F)     { fuzz.Native(f, contention.CMHPlain) }
func FuzzCentralPlain(f *testing.F) { fuzz.Native(f, contention.CentralPlain) }
