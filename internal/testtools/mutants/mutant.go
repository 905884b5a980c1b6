package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// system is a fuzz system: the package that has it, and its name there. A runner
// imports only that package, which keeps its build short.
type system struct{ name, pkg, value string }

var (
	twoPhaseCommit  = system{"2pc", "internal/protocols/twopc", "TwoPhaseCommit"}
	validatedProbes = system{"cmh", "internal/protocols/cmh", "Validated"}
	centralDetector = system{"central", "internal/protocols/central", "Confirming"}
	staticProbes    = system{"cmh-static", "internal/protocols/cmh", "Static"}
	orQueries       = system{"cmh-or", "internal/protocols/cmh", "Or"}
	bank            = system{"bank", "internal/protocols/bank", "System"}
	lockServer      = system{"lock", "internal/protocols/lock", "System"}
)

// mutant is a system with one edit in its source.
type mutant struct {
	name   string
	system system
	// file is relative to the module. Without one, the system is unchanged.
	file     string
	from, to string
	// safe marks what must survive.
	safe bool
}

var allMutants = slices.Concat(commitMutants, deadlockMutants, lockMutants, controls)

func unchanged(s system) mutant { return mutant{name: s.name + "-unchanged", system: s, safe: true} }

// apply returns the edited text of the mutant's file.
func (m mutant) apply(root string) (string, error) {
	data, err := os.ReadFile(filepath.Join(root, m.file))
	if err != nil {
		return "", err
	}
	source := strings.ReplaceAll(string(data), "\r\n", "\n")
	if n := strings.Count(source, m.from); n != 1 {
		return "", fmt.Errorf("no longer applies: %s has %q %d times, not once", m.file, m.from, n)
	}
	return strings.Replace(source, m.from, m.to, 1), nil
}

// choose finds mutants by their own names or their systems'. No names mean all.
func choose(names []string) ([]mutant, error) {
	if len(names) == 0 {
		return allMutants, nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(allMutants, func(m mutant) bool { return m.matches(name) }) {
			return nil, fmt.Errorf("no mutant or system is named %q: docs/mutants.md lists them", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(allMutants), func(m mutant) bool { return !slices.ContainsFunc(names, m.matches) }), nil
}

func (m mutant) matches(name string) bool { return name == m.name || name == m.system.name }
