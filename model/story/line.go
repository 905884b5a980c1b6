// Package story records what happened in a run, and draws it as a message
// sequence.
package story

import "github.com/lockstep/lockstep/spec"

// Kind says what a Line tells.
type Kind uint8

// The kinds of line.
const (
	// Note is a remark about Node, or about the whole run if Node is empty.
	Note Kind = iota
	// Send is a message leaving Node for Peer.
	Send
	// Deliver is a message from Peer reaching Node.
	Deliver
	// Lose is a message from Peer that never reaches Node.
	Lose
	Force
	Append
	Timeout
	Crash
	Restart
	// Event is an event of the protocol history.
	Event
)

// Line is one thing that happened on a node.
type Line struct {
	Kind       Kind
	Node, Peer spec.Node
	// Text is the message, record, timer or event, on one line.
	Text string
}
