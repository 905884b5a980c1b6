// Package lockstep shows that two-phase commit and distributed deadlock detection are
// right. The command is in cmd/lockstep, and the libraries are in the folders below.
package lockstep

import "embed"

// MirroredSources is the Go code that this build compares with the TLA+ specs: the
// protocols, their models, and the packages that those run on. With it, an installed
// lockstep can tell that a checkout's code is not its own.
//
//go:embed spec/*.go ref/*.go ref/*/*.go ref/*/*/*.go model/*.go model/twophase/*.go model/value/*.go
//go:embed internal/protocols/*.go internal/protocols/*/*.go internal/catalog/*.go internal/cluster/*.go
//go:embed internal/base/host/*.go internal/base/bitgraph/*.go
var MirroredSources embed.FS
