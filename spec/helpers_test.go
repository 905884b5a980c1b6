package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

// summary is "valid", "unknown", or each violation's rule and lines.
func summary(verdict spec.Verdict, violations []spec.Violation) string {
	if verdict != spec.Invalid {
		return verdict.String()
	}
	var parts []string
	for _, v := range violations {
		parts = append(parts, fmt.Sprint(v.Rule, " ", v.Lines))
	}
	return strings.Join(parts, ", ")
}

type example struct{ name, events, want string }

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, ex := range examples {
		c := spec.Check(eventtest.History(ex.events))
		if got := summary(c.Verdict(), c.Violations()); got != ex.want {
			t.Errorf("%s: got %s, want %s", ex.name, got, ex.want)
		}
	}
}
