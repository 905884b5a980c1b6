package tlaps

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/tla/specs"
)

// loophole describes the first statement that TLAPS would take on trust, or returns "".
func (p Proof) loophole() string {
	for _, file := range slices.Sorted(maps.Keys(p.Sources)) {
		if offset, problem := findLoophole(p.Sources[file], hasProofs(file)); problem != "" {
			return p.place(file, offset) + ": " + problem
		}
	}
	return ""
}

var keyword = regexp.MustCompile(`\b(?:MODULE|AXIOM|OMITTED|THEOREM|LEMMA|PROPOSITION|COROLLARY|ASSUME|ASSUMPTION|PROVE)\b`)

func findLoophole(text string, hasProofs bool) (offset int, problem string) {
	code := specs.ModuleCode(text)
	// To the other tools a pragma is a comment. To TLAPS it is code, and can switch a step's check off.
	if pragma := strings.Index(text[:len(code)], "(*{"); pragma >= 0 {
		return pragma, "a pragma can keep TLAPS from checking a step"
	}
	// An ASSUME in a theorem has a PROVE before the next theorem. Any other is an axiom.
	var unmatched []int
	const axiom = "an ASSUME belongs in the spec, where TLC checks that the constants can meet it"
	for i, span := range keyword.FindAllStringIndex(code, -1) {
		switch word := code[span[0]:span[1]]; word {
		case "MODULE":
			if i > 0 {
				return span[0], "TLAPS does not check a module inside another: give it a file of its own"
			}
		case "AXIOM", "OMITTED":
			return span[0], word + " is taken on trust"
		case "ASSUME", "ASSUMPTION":
			unmatched = append(unmatched, span[0])
		case "PROVE":
			unmatched = unmatched[:max(len(unmatched)-1, 0)]
		default:
			if !hasProofs {
				return span[0], fmt.Sprintf("this %s is never proved, since the module's name does not end in %s", word, suffix)
			} else if len(unmatched) > 0 {
				return unmatched[0], axiom
			}
		}
	}
	if hasProofs && len(unmatched) > 0 {
		return unmatched[0], axiom
	}
	return 0, ""
}
