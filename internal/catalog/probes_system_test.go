package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/probing"
)

func FuzzCMHStatic(f *testing.F) { fuzz.Native(f, probing.Static) }
func FuzzCMHOr(f *testing.F)     { fuzz.Native(f, probing.Or) }
