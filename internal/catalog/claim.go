package catalog

import "github.com/lockstep/lockstep/spec"

// Claim is a statement about a model or a system. It may be that it fails.
type Claim struct {
	Subject, Text string
	Evidence      []Evidence
}

// Evidence is a check that supports a claim. Package verify runs it.
type Evidence interface{ isEvidence() }

// Mirrored says that the Go code matches TLC's record of a configuration.
type Mirrored struct{ Config string }

// Proved says that TLAPS has proved a theorem about the spec, for every size.
type Proved struct{ Module, Theorem string }

// Explored says what a search of every state of a model finds.
type Explored struct {
	Model    string
	Settings Settings
	Symmetry bool
	// Size describes the settings in words.
	Size string
	// Violates is the property that must fail, or empty if all must hold.
	Violates string
}

// Fuzzed says what a seeded campaign finds.
type Fuzzed struct {
	System string
	Runs   int64
	// Breaks is the rule that must be broken, or empty if all must hold.
	Breaks spec.Rule
	// Reaches lists counters. Unless the runs reach each, they show nothing.
	Reaches []string
}

func (Mirrored) isEvidence() {}
func (Proved) isEvidence()   {}
func (Explored) isEvidence() {}
func (Fuzzed) isEvidence()   {}
