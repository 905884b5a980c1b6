package locking

import (
	"github.com/lockstep/lockstep/internal/cluster"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

var HoldersConflict = holdersConflict

const Quiet = quiet

// NewModelWithSites is NewModel with every site replaced by what wrap makes of it.
func NewModelWithSites(d Detector, options ModelOptions, wrap func(*locking.Site) locking.Node) (*model.Model[cluster.State], error) {
	s, err := newLockingModel(d, options, MaxTransactions)
	if err != nil {
		return nil, err
	}
	return s.build(func(name spec.Node) locking.Node {
		node := s.newNode(name)
		if site, ok := node.(*locking.Site); ok {
			return wrap(site)
		}
		return node
	})
}
