package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/spec"
)

// windUpTime is how long each last step of a protocol check may go on after a limit or Ctrl-C.
const windUpTime = 250 * time.Millisecond

// withGrace returns a context that ends a little after ctx does, or after now if it has.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(windUpTime, cancel) })
	return grace, func() {
		stop()
		cancel()
	}
}

// citation is an event of a proof: its position in a log, and its text if that can't be read again.
type citation struct {
	log      *readLog
	position int
	fallback string
}

// quote fills in the proofs. It turns their positions into lines, and reads those lines again.
func (r *Result) quote(ctx context.Context, found judgement, nameFiles bool, cite func(position int) citation) {
	texts := map[*readLog]map[int]string{}
	for _, v := range slices.Concat(found.violations, found.doubts) {
		for _, position := range v.Lines {
			c := cite(position)
			if texts[c.log] == nil {
				texts[c.log] = map[int]string{}
			}
			texts[c.log][c.position] = ""
		}
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	for log, wanted := range texts {
		fillTexts(ctx, log, wanted)
	}
	quoteOne := func(v spec.Violation) Violation {
		quoted := Violation{Violation: v}
		quoted.Lines = []int{}
		for _, position := range v.Lines {
			c := cite(position)
			file, line := c.log.at(c.position)
			if line == 0 {
				continue
			}
			q := Quote{Where: "line " + strconv.Itoa(line), Text: cmp.Or(texts[c.log][c.position], c.fallback)}
			if nameFiles {
				q.Where, quoted.Files = fmt.Sprintf("%s:%d", file, line), append(quoted.Files, file)
			}
			quoted.Lines, quoted.Quotes = append(quoted.Lines, line), append(quoted.Quotes, q)
		}
		return quoted
	}
	for _, v := range found.violations {
		r.Violations = append(r.Violations, quoteOne(v))
	}
	for _, v := range found.doubts {
		r.Doubts = append(r.Doubts, quoteOne(v))
	}
}
