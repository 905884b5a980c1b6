package terminal

import (
	"github.com/fatih/color"

	"github.com/lockstep/lockstep/spec"
)

var verdictColours = map[spec.Verdict]color.Attribute{
	spec.Valid:     color.FgGreen,
	spec.Invalid:   color.FgRed,
	spec.Undecided: color.FgYellow,
}

// Paint gives text the colour of a verdict, unless NO_COLOR is set or standard
// output is no terminal.
func Paint(verdict spec.Verdict, text string) string {
	return color.New(verdictColours[verdict], color.Bold).Sprint(text)
}

// Verdict is the word for a verdict, in its colour.
func Verdict(verdict spec.Verdict) string {
	if verdict == spec.Undecided {
		return Paint(verdict, "undecided")
	}
	return Paint(verdict, verdict.String())
}
