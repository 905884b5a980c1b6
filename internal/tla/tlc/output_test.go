package tlc

import (
	"fmt"
	"strings"
	"testing"
)

func message(code, class int, text string) string {
	return fmt.Sprintf("@!@!@STARTMSG %d:%d @!@!@\r\n%s\r\n@!@!@ENDMSG %[1]d @!@!@\r\n", code, class, text)
}

var (
	counted = message(statistics, 0, "94 states generated, 34 distinct states found, 0 states left on queue.") +
		message(searchDepth, 0, "The depth of the complete state graph search is 7.")
	passed  = message(success, 0, "Model checking completed. No error has been found.")
	checked = Config{Invariants: []string{"TypeOK", "Safe"}, Properties: []string{"Refines", "Live"}}
)

func TestAPassHasItsCounts(t *testing.T) {
	var shown string
	text := message(progressReport, 0, "Progress(7)") + passed + counted
	out, err := readOutput(strings.NewReader(text), checked, func(line string) { shown = line })
	if want := (Record{Verdict: "valid", States: 34, Transitions: 94, Depth: 7}); err != nil || out.Record != want || shown != "Progress(7)" {
		t.Errorf("got %+v, %v, progress %q; want %+v", out.Record, err, shown, want)
	}
}

func TestAViolationIsNamedAsFarAsTLCTells(t *testing.T) {
	for _, test := range []struct {
		code       int
		text, want string
	}{
		{invariantViolated, "Invariant Safe is violated.", "Safe"},
		{invariantViolatedInitially, "Invariant TypeOK is violated by the initial state:\nx = 0", "TypeOK"},
		{actionPropertyViolated, "Action property Refines is violated.", "Refines"},
		{actionPropertyViolated, "Action property line 3, col 1 to line 3, col 9 of module M is violated.", "Refines or Live"},
		{temporalPropertyViolated, "Temporal properties were violated.", "Refines or Live"},
	} {
		text := message(test.code, errorClass, test.text) + message(behaviourFollows, errorClass, "The behavior is:") +
			message(2217, stateClass, "1: <Initial predicate>") + counted
		out, err := readOutput(strings.NewReader(text), checked, nil)
		if err != nil || out.Verdict != "invalid" || out.Violated != test.want || !strings.Contains(out.Trace, "1: <Initial") {
			t.Errorf("%q: got %+v, %v; want %s violated", test.text, out, err, test.want)
		}
	}
}

func TestOnlyTLCsOwnWordIsAPass(t *testing.T) {
	for text, want := range map[string]string{
		"":      "TLC failed",
		counted: "TLC failed",
		"Error: Could not find or load main class tlc2.TLC":             "main class",
		"Unknown operator: `Summit'.\n" + message(3002, errorClass, ""): "Summit",
		message(1000, errorClass, "Java ran out of memory") + passed:    "out of memory",
	} {
		if _, err := readOutput(strings.NewReader(text), checked, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
