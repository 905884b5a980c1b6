// Package tlaps has the TLA+ Proof System check the proofs of the specs, and keeps
// its results.
package tlaps

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// suffix ends the name of every module that has proofs.
const suffix = "Proof"

// Proof is a module of proofs, with the modules that it extends.
type Proof struct {
	specs.Job
	// Theorems are the names of its THEOREMs. LEMMAs only lead up to those.
	Theorems []string
	// Assumes names the ASSUMEs of its specs. The theorems hold wherever those do.
	Assumes []string
	// Uses lists the other modules of proofs that it extends, directly or not. TLAPS
	// takes their results on trust, so they have to be proved too.
	Uses []string
}

// Names lists a suite's modules of proofs, in order.
func Names(suite specs.Suite) ([]string, error) {
	folders, err := suite.Folders(".tla")
	names := slices.Sorted(maps.Keys(folders))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) }), err
}

var (
	theorem    = regexp.MustCompile(`\bTHEOREM\b(?:\s+(\w+)\s*==)?`)
	assumption = regexp.MustCompile(`\b(?:ASSUME|ASSUMPTION)\b(?:\s+(\w+)\s*==)?`)
)

func hasProofs(file string) bool { return strings.HasSuffix(file, suffix+".tla") }

// statements names those of one kind in a file. One with no name is called by its place.
func (p Proof) statements(file string, kind *regexp.Regexp) []string {
	code, names := specs.ModuleCode(p.Sources[file]), []string{}
	for _, span := range kind.FindAllStringSubmatchIndex(code, -1) {
		if nameStart, nameEnd := span[2], span[3]; nameStart >= 0 {
			names = append(names, code[nameStart:nameEnd])
		} else {
			names = append(names, p.place(file, span[0]))
		}
	}
	return names
}

func (p Proof) place(file string, offset int) string {
	return fmt.Sprintf("%s:%d", file, 1+strings.Count(p.Sources[file][:offset], "\n"))
}

// ReadProof reads a module of proofs and those that it depends on.
func ReadProof(suite specs.Suite, name string) (Proof, error) {
	folders, err := suite.Folders(".tla")
	if err != nil {
		return Proof{}, err
	}
	folder, found := folders[name]
	if !found || !strings.HasSuffix(name, suffix) {
		return Proof{}, fmt.Errorf("no proof is called %q; `lockstep prove --list` names them", name)
	}
	p := Proof{Job: suite.NewJob(folder, name)}
	if err := p.AddModule(name); err != nil {
		return Proof{}, err
	}
	p.Theorems = p.statements(name+".tla", theorem)
	for _, file := range slices.Sorted(maps.Keys(p.Sources)) {
		if !hasProofs(file) {
			p.Assumes = append(p.Assumes, p.statements(file, assumption)...)
		} else if module := strings.TrimSuffix(file, ".tla"); module != name {
			p.Uses = append(p.Uses, module)
		}
	}
	return p, nil
}

// AssumesOnly reports whether every assumption of the proof is in one of the given files.
func (p Proof) AssumesOnly(files specs.Sources) bool {
	for file, text := range p.Sources {
		if !hasProofs(file) && len(p.statements(file, assumption)) > 0 && files[file] != text {
			return false
		}
	}
	return true
}
