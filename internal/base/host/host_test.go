package host_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

type effects = ref.Effects[string, string, string]

// diary is a world that lets a number of effects happen, and notes them.
type diary struct {
	left  int
	notes []string
}

func (d *diary) note(parts ...any)                      { d.notes = append(d.notes, fmt.Sprint(parts...)) }
func (d *diary) Survives(host.Effect) bool              { d.left--; return d.left >= 0 }
func (d *diary) Logged(record string, _ bool)           { d.note("log ", record) }
func (d *diary) Send(_ spec.Node, message string)       { d.note("send ", message) }
func (d *diary) SetTimer(timer string, _ time.Duration) { d.note("set ", timer) }
func (d *diary) CancelTimer(timer string)               { d.note("cancel ", timer) }
func (d *diary) Crashed(lost []string)                  { d.note("lose ", lost) }
func (d *diary) Emit(event spec.Event)                  { d.note(event.Kind) }

type scribe struct{}

func (scribe) Recover(_ []string, out effects) { out.Emit(spec.Event{Kind: spec.EventRecover}) }
func (scribe) Timeout(string, effects)         {}

func (scribe) Receive(from spec.Node, _ string, out effects) {
	out.Append("a")
	out.Force("b")
	out.Append("c")
	out.Append("d")
	out.Send(from, "done")
	out.SetTimer("t", time.Second)
}

func newHost(world *diary) *host.Host[string, string, string] {
	return host.New("N", func() ref.Node[string, string, string] { return scribe{} }, world)
}

func Example() {
	world := &diary{left: 3}
	h := newHost(world)
	h.Start()
	h.Receive("M", "write")
	if h.Halted() {
		h.Crash(0)
	}
	fmt.Println(world.notes, h.Log())
	// Output: [log a log b log c lose [c] crash] [a b]
}

func TestCrashKeepsAllThatWasForcedAndAPrefixOfTheRest(t *testing.T) {
	for _, tt := range []struct {
		effects, kept int
		want          []string
	}{
		{1, 0, nil},
		{2, 0, []string{"a", "b"}},
		{5, 0, []string{"a", "b"}},
		{5, 1, []string{"a", "b", "c"}},
		{5, 9, []string{"a", "b", "c", "d"}},
	} {
		h := newHost(&diary{left: tt.effects})
		h.Start()
		h.Receive("M", "write")
		if h.Crash(tt.kept); !slices.Equal(h.Log(), tt.want) || h.Up() || h.Unforced() != 0 {
			t.Errorf("%+v: log %q", tt, h.Log())
		}
	}
}

func TestOnlyAStartAfterACrashIsARecovery(t *testing.T) {
	world := &diary{left: 9}
	h := newHost(world)
	h.Start()
	h.Crash(0)
	h.Receive("M", "lost while down")
	h.Start()
	h.Reset("N", func() ref.Node[string, string, string] { return scribe{} })
	h.Start()
	if want := []string{"lose []", "crash", "recover"}; !slices.Equal(world.notes, want) {
		t.Errorf("got %q, want %q", world.notes, want)
	}
}
