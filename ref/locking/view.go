package locking

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/spec"
)

// Name is that of the home's node.
func (h *Home) Name() spec.Node { return h.name }

// Name is that of the site's node.
func (s *Site) Name() spec.Node { return s.name }

// Holdings yields each active transaction, oldest first, with the requests that
// it has been granted.
func (h *Home) Holdings(yield func(Txn, []Request) bool) {
	for _, age := range slices.Sorted(maps.Keys(h.active)) {
		if t := h.active[age]; !yield(t.request.Txn, t.held) {
			return
		}
	}
}
