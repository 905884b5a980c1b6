package tlc

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Codes of TLC's messages, from tlc2.output.EC.
const (
	invariantViolatedInitially = 2107
	propertyViolatedInitially  = 2108
	invariantViolated          = 2110
	actionPropertyViolated     = 2112
	temporalPropertyViolated   = 2116
	behaviourFollows           = 2121
	success                    = 2193
	searchDepth                = 2194
	statistics                 = 2199
	progressReport             = 2200
	version                    = 2262
	counterexampleFollows      = 2264
)

// Classes of TLC's messages, from tlc2.output.MP.
const (
	errorClass = 1
	bugClass   = 2
	stateClass = 4
)

// output is what TLC printed in one run.
type output struct {
	Result
	// stoppedEarly says that a violation ended the search for states.
	stoppedEarly bool
	succeeded    bool
	errors       []string
	// loose is what stood outside any message, such as the parser's complaints.
	loose []string
}

// readOutput reads what TLC prints with -tool, to its end. Only TLC's own word
// that it finished with no error counts as a pass.
func readOutput(r io.Reader, c Config, progress func(string)) (output, error) {
	var out output
	var code, class int
	var lines []string
	for reader := bufio.NewReader(r); ; {
		line, err := reader.ReadString('\n')
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "@!@!@STARTMSG"):
			out.loose, lines = append(out.loose, lines...), nil
			scan(line, "@!@!@STARTMSG %d:%d", &code, &class)
		case strings.HasPrefix(line, "@!@!@ENDMSG"):
			text := strings.Join(lines, "\n")
			if code == progressReport && progress != nil {
				progress(text)
			}
			out.note(c, code, class, text)
			lines = nil
		case line != "" && !strings.HasPrefix(line, "Parsing file "):
			lines = append(lines, line)
		}
		if err != nil {
			break
		}
	}
	if len(out.errors) > 0 || !out.succeeded && out.Violated == "" {
		return output{}, fmt.Errorf("TLC failed:\n%s", strings.Join(slices.Concat(out.loose, lines, out.errors), "\n"))
	}
	out.Verdict = "valid"
	if out.Violated != "" {
		out.Verdict = "invalid"
	}
	// After liveness has failed, 1.8.0 gives a depth and 1.7.4 does not. Both must make the same record.
	if out.Violated != "" && !out.stoppedEarly {
		out.Depth = 0
	}
	return out, nil
}

func (out *output) note(c Config, code, class int, text string) {
	switch code {
	case version:
		out.TLC = text
	case success:
		out.succeeded = true
	case statistics:
		scan(text, "%d states generated, %d distinct", &out.Transitions, &out.States)
	case searchDepth:
		scan(text, "The depth of the complete state graph search is %d", &out.Depth)
	case invariantViolated, invariantViolatedInitially, propertyViolatedInitially, actionPropertyViolated, temporalPropertyViolated:
		out.Violated, out.stoppedEarly = violatedProperty(c, text), code != temporalPropertyViolated
		out.Trace = text + "\n"
	case behaviourFollows, counterexampleFollows:
	default:
		switch class {
		case stateClass:
			out.Trace += text + "\n"
		case errorClass, bugClass:
			out.errors = append(out.errors, text)
		}
	}
}

// violatedProperty finds the name in "Invariant Safe is violated". For a
// temporal formula, or a part of one, TLC gives none that the configuration has.
func violatedProperty(c Config, message string) string {
	subject, _, _ := strings.Cut(message, " is violated")
	name := subject[strings.LastIndex(subject, " ")+1:]
	if len(c.Properties) == 0 || slices.Contains(c.Invariants, name) || slices.Contains(c.Properties, name) {
		return name
	}
	return strings.Join(c.Properties, " or ")
}

// scan leaves at zero a number that is not there, which no comparison accepts.
func scan(text, format string, numbers ...any) { _, _ = fmt.Sscanf(text, format, numbers...) }
