package fuzz

import "github.com/lockstep/lockstep/spec"

// Has reports whether this run has a node of that name.
func (r *Run) Has(name spec.Node) bool { return r.find(name) != none }
