// Package lockstep shows that two-phase commit and distributed deadlock detection are
// right. The command is in cmd/lockstep, and the libraries are in the folders below.
package lockstep

import "embed"

// MirroredSources is the Go code that this build compares with the TLA+ specs. With it,
// an installed lockstep can tell that a checkout's code is not its own.
//
//go:embed ref/*.go ref/*/*.go ref/*/*/*.go internal/protocols/*/model*.go internal/protocols/*/protocol.go
//go:embed internal/protocols/*/detector*.go internal/cluster/*.go internal/base/host/*.go model/twophase/*.go
var MirroredSources embed.FS
