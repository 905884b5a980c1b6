package catalog

import (
	"testing"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/internal/lockserver"
)

func FuzzLock(f *testing.F) { fuzz.Native(f, lockserver.System) }
