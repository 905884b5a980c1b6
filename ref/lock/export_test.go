package lock

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Locks lists the locks that the table still keeps a queue for.
func (t *Table) Locks() []spec.Lock { return slices.Sorted(maps.Keys(t.queues)) }
