package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/banksim"
)

func FuzzBank(f *testing.F) { fuzz.Native(f, banksim.System) }
