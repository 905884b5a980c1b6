package service

import (
	"fmt"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/spec"
)

// entry is a line of the transcript, which every run keeps in case it fails and then
// never replays. Its text is formatted only if it is wanted, and so must not change.
type entry struct {
	kind       story.Kind
	node, peer *machine
	text       fmt.Stringer
}

func (e entry) line() story.Line {
	line := story.Line{Kind: e.kind, Node: e.node.name, Text: e.text.String()}
	if e.peer != nil {
		line.Peer = e.peer.name
	}
	return line
}

type lazy func() string

func (l lazy) String() string { return l() }

var noText = lazy(func() string { return "" })

// tell adds a line to the transcript, and to the story if there is one.
func (w *world) tell(kind story.Kind, m *machine, text fmt.Stringer) {
	e := entry{kind: kind, node: m, text: text}
	w.transcript = append(w.transcript, e)
	if w.recordsStory {
		w.sim.Tell(e.line())
	}
}

// transcribe is for the lines that the simulator adds to the story itself.
func (w *world) transcribe(kind story.Kind, node, peer *machine, text fmt.Stringer) {
	w.transcript = append(w.transcript, entry{kind, node, peer, text})
}

func (w *world) emit(m *machine, event spec.Event) {
	w.sim.Emit(m.number, event)
	w.transcribe(story.Event, m, nil, lazy(event.Action))
}

func (w *world) Transcript() []story.Line {
	lines := make([]story.Line, len(w.transcript))
	for i, e := range w.transcript {
		lines[i] = e.line()
	}
	return lines
}

// say adds what a client has asked or been told to the transcript and the story.
func (n *Node) say(text lazy) {
	n.record(effect{call: func() { n.world.tell(story.Note, n.machine, text) }})
}
