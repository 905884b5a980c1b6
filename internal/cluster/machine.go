package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/host"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// machine is the world around one host while its code really runs.
type machine[M, R any, T comparable] struct {
	name   spec.Node
	host   *host.Host[M, R, T]
	timers []T
	// narrating asks for lines, which cost too much to make for every step.
	narrating bool

	// The rest is about the latest input.
	torn, effects int
	sent          []Envelope[M]
	events        []spec.Event
	lines         []story.Line
}

func newMachine[M, R any, T comparable](name spec.Node, newNode func(spec.Node) ref.Node[M, R, T]) *machine[M, R, T] {
	m := &machine[M, R, T]{name: name}
	m.host = host.New(name, func() ref.Node[M, R, T] { return newNode(name) }, m)
	return m
}

func (m *machine[M, R, T]) apply(input Input[M, T]) {
	m.torn, m.effects, m.sent, m.events, m.lines = input.Torn, 0, m.sent[:0], m.events[:0], nil
	switch input.Kind {
	case Deliver, Prompt:
		addLine(m, story.Deliver, input.From, input.Message)
		m.host.Receive(input.From, input.Message)
	case Timeout:
		addLine(m, story.Timeout, "", input.Timer)
		m.CancelTimer(input.Timer)
		m.host.Timeout(input.Timer)
	case Restart:
		addLine(m, story.Restart, "", "")
		m.host.Start()
	case Lose:
		addLine(m, story.Lose, input.From, input.Message)
	}
	if input.Kind == Crash || m.host.Halted() {
		m.host.Crash(input.Kept)
	}
}

func addLine[M, R any, T comparable, Subject any](m *machine[M, R, T], kind story.Kind, peer spec.Node, subject Subject) {
	if m.narrating {
		m.lines = append(m.lines, story.Line{Kind: kind, Node: m.name, Peer: peer, Text: fmt.Sprint(subject)})
	}
}

func (m *machine[M, R, T]) snapshot() Machine[M, R, T] {
	slices.SortFunc(m.timers, func(a, b T) int { return strings.Compare(fingerprint(&a), fingerprint(&b)) })
	return Machine[M, R, T]{Name: m.name, Node: m.host.Node(), Log: m.host.Log(), Unforced: m.host.Unforced(), Timers: m.timers}
}

func (m *machine[M, R, T]) fingerprint() string { return fingerprint(new(m.snapshot())) }

func (m *machine[M, R, T]) Survives(host.Effect) bool {
	m.effects++
	return m.torn == 0 || m.effects <= m.torn
}

func (m *machine[M, R, T]) Logged(record R, forced bool) {
	if forced {
		addLine(m, story.Force, "", record)
	} else {
		addLine(m, story.Append, "", record)
	}
}

func (m *machine[M, R, T]) Send(to spec.Node, message M) {
	addLine(m, story.Send, to, message)
	m.sent = append(m.sent, Envelope[M]{From: m.name, To: to, Message: message})
}

func (m *machine[M, R, T]) SetTimer(timer T, _ time.Duration) {
	if !slices.Contains(m.timers, timer) {
		m.timers = append(m.timers, timer)
	}
}

func (m *machine[M, R, T]) CancelTimer(timer T) {
	m.timers = slices.DeleteFunc(m.timers, func(running T) bool { return running == timer })
}

func (m *machine[M, R, T]) Crashed(lost []R) {
	m.timers = nil
	if len(lost) == 0 {
		addLine(m, story.Crash, "", "")
	} else {
		addLine(m, story.Crash, "", fmt.Sprint("loses ", lost))
	}
}

func (m *machine[M, R, T]) Emit(event spec.Event) {
	m.events = append(m.events, event)
	if m.narrating && event.Kind != spec.EventCrash {
		addLine(m, story.Event, "", event.Action())
	}
}
