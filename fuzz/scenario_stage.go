package fuzz

import (
	"time"

	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/ref"
	"github.com/lockstep/lockstep/spec"
)

// Stage is what a scenario's script works on: the cluster, and the director that controls it.
type Stage[M, R any, T comparable] struct {
	*Cluster[M, R, T]
	*Director
}

func (s *Stage[M, R, T]) intercept(name spec.Node, node ref.Node[M, R, T]) ref.Node[M, R, T] {
	return &interceptor[M, R, T]{name: name, node: node, director: s.Director}
}

// interceptor wraps a node, and reports each of its effects to the director before the host performs it.
type interceptor[M, R any, T comparable] struct {
	name     spec.Node
	node     ref.Node[M, R, T]
	director *Director
	out      ref.Effects[M, R, T]
}

func (a *interceptor[M, R, T]) Recover(log []R, out ref.Effects[M, R, T]) {
	a.out = out
	a.node.Recover(log, a)
}

func (a *interceptor[M, R, T]) Receive(from spec.Node, message M, out ref.Effects[M, R, T]) {
	a.out = out
	a.node.Receive(from, message, a)
}

func (a *interceptor[M, R, T]) Timeout(timer T, out ref.Effects[M, R, T]) {
	a.out = out
	a.node.Timeout(timer, a)
}

func (a *interceptor[M, R, T]) Force(record R) {
	a.director.beforeEffect(story.Line{Kind: story.Force, Node: a.name, Text: text(record)})
	a.out.Force(record)
}

func (a *interceptor[M, R, T]) Append(record R) {
	a.director.beforeEffect(story.Line{Kind: story.Append, Node: a.name, Text: text(record)})
	a.out.Append(record)
}

func (a *interceptor[M, R, T]) Send(to spec.Node, message M) {
	a.director.beforeEffect(story.Line{Kind: story.Send, Node: a.name, Peer: to, Text: text(message)})
	a.out.Send(to, message)
}

func (a *interceptor[M, R, T]) Emit(event spec.Event) {
	a.director.beforeEffect(story.Line{Kind: story.Event, Node: a.name, Text: event.Action()})
	a.out.Emit(event)
}

func (a *interceptor[M, R, T]) SetTimer(timer T, after time.Duration) { a.out.SetTimer(timer, after) }
func (a *interceptor[M, R, T]) CancelTimer(timer T)                   { a.out.CancelTimer(timer) }
