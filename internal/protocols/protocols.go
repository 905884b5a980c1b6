// Package protocols lists the protocols that lockstep knows. Each has a folder
// here with its models, simulated systems, stories, mirrors and claims, under the
// same name as its code in ref.
package protocols

import (
	"github.com/lockstep/lockstep/internal/catalog"
	"github.com/lockstep/lockstep/internal/protocols/bank"
	"github.com/lockstep/lockstep/internal/protocols/central"
	"github.com/lockstep/lockstep/internal/protocols/cmh"
	"github.com/lockstep/lockstep/internal/protocols/lock"
	"github.com/lockstep/lockstep/internal/protocols/locking"
	"github.com/lockstep/lockstep/internal/protocols/twopc"
)

// All is the one list of protocols. `lockstep verify` follows its order.
var All = catalog.Catalog{
	twopc.Protocol,
	lock.Protocol,
	locking.Protocol,
	cmh.Protocol,
	central.Protocol,
	bank.Protocol,
}
