// Package tla holds the TLA+ specs. Each folder has a protocol's modules, their
// TLC configurations and proofs, and in results/ what the tools found.
package tla

import "embed"

// Files holds the protocols' folders.
//
//go:embed */*.tla */*.cfg */results
var Files embed.FS
