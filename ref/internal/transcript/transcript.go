// Package transcript lets a test read what a node of ref/locking says and does.
package transcript

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// Transcript is a [locking.Effects] that keeps messages and events as lines.
type Transcript struct {
	Lines  []string
	Timers []locking.Timer
}

// Force does nothing.
func (*Transcript) Force(locking.Started) {}

// Append does nothing.
func (*Transcript) Append(locking.Started) {}

// Send adds a line such as "to h: GRANTED t1#1".
func (t *Transcript) Send(to spec.Node, message locking.Message) {
	t.Lines = append(t.Lines, fmt.Sprintf("to %s: %v", to, message))
}

// Emit adds a line such as "grant t1 x X".
func (t *Transcript) Emit(event spec.Event) { t.Lines = append(t.Lines, event.Action()) }

// SetTimer puts the timer last in Timers.
func (t *Transcript) SetTimer(timer locking.Timer, _ time.Duration) {
	t.CancelTimer(timer)
	t.Timers = append(t.Timers, timer)
}

// CancelTimer takes the timer out of Timers.
func (t *Transcript) CancelTimer(timer locking.Timer) {
	t.Timers = slices.DeleteFunc(t.Timers, func(other locking.Timer) bool { return other == timer })
}

// Expect fails the test unless these are the lines, and then clears them.
func (t *Transcript) Expect(tb testing.TB, want ...string) {
	tb.Helper()
	if !slices.Equal(t.Lines, want) {
		tb.Fatalf("got %q\nwant %q", t.Lines, want)
	}
	t.Lines = nil
}
