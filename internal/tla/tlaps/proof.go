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

var theorem = regexp.MustCompile(`\bTHEOREM\s+(\w+)\s*==`)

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
	p := Proof{Job: suite.NewJob(folder, name), Theorems: []string{}}
	if err := p.AddModule(name); err != nil {
		return Proof{}, err
	}
	for _, match := range theorem.FindAllStringSubmatch(specs.WithoutComments(p.Sources[name+".tla"]), -1) {
		p.Theorems = append(p.Theorems, match[1])
	}
	for _, file := range slices.Sorted(maps.Keys(p.Sources)) {
		if module := strings.TrimSuffix(file, ".tla"); module != name && strings.HasSuffix(module, suffix) {
			p.Uses = append(p.Uses, module)
		}
	}
	return p, nil
}

var keyword = regexp.MustCompile(`\b(?:AXIOM|ASSUMPTION|OMITTED|THEOREM|LEMMA|PROPOSITION|COROLLARY|ASSUME|PROVE)\b`)

// loophole finds the first statement that TLAPS would take on trust, or returns "".
func (p Proof) loophole() string {
	for _, file := range slices.Sorted(maps.Keys(p.Sources)) {
		code := specs.WithoutComments(p.Sources[file])
		if offset, problem := findLoophole(code, strings.HasSuffix(file, suffix+".tla")); problem != "" {
			return fmt.Sprintf("%s:%d: %s", file, 1+strings.Count(p.Sources[file][:offset], "\n"), problem)
		}
	}
	return ""
}

func findLoophole(code string, hasProofs bool) (offset int, problem string) {
	// Each ASSUME in a proof belongs to a PROVE. One that is left over stands alone, as an axiom.
	var unmatched []int
	for _, span := range keyword.FindAllStringIndex(code, -1) {
		switch word := code[span[0]:span[1]]; word {
		case "AXIOM", "ASSUMPTION", "OMITTED":
			return span[0], word + " is taken on trust"
		case "ASSUME":
			unmatched = append(unmatched, span[0])
		case "PROVE":
			unmatched = unmatched[:max(len(unmatched)-1, 0)]
		default:
			if !hasProofs {
				return span[0], fmt.Sprintf("this %s is never proved, since the module's name does not end in %s", word, suffix)
			}
		}
	}
	if hasProofs && len(unmatched) > 0 {
		return unmatched[0], "an ASSUME belongs in the spec, where TLC checks that the constants can meet it"
	}
	return 0, ""
}
