package verify

import (
	"slices"

	"github.com/lockstep/lockstep/internal/protocols"
)

// Claims lists what lockstep verify checks, sized to take well under a minute.
func Claims() []Claim {
	var claims []Claim
	for _, stated := range protocols.All.Claims() {
		claim := Claim{Protocol: stated.Subject, Text: stated.Text}
		for _, evidence := range stated.Evidence {
			claim.Evidence = append(claim.Evidence, evidenceFor(evidence))
		}
		claims = append(claims, claim)
	}
	return append(claims, Claim{"histories", "the rules pass sound runs and fail faulty ones, read from a file", []Evidence{recheckedStories()}})
}

// Protocols names the protocols of the Claims.
func Protocols() []string {
	var names []string
	for _, c := range Claims() {
		names = append(names, c.Protocol)
	}
	return slices.Compact(names)
}
