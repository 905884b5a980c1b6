// Package eventtest writes protocol histories for tests: from a shorthand, or at random.
package eventtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/spec"
)

// History reads events in the shorthand "K vote t1 yes; K crash; K recover [t1]; end".
func History(text string) []spec.Event {
	var events []spec.Event
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(line); len(words) > 0 {
			events = append(events, shorthand(words))
		}
	}
	return events
}

func shorthand(words []string) spec.Event {
	if words[0] == "end" {
		return spec.Event{Kind: spec.EventEnd}
	}
	e := spec.Event{Node: spec.Node(words[0]), Kind: valueNamed(words[1], spec.EventEnd)}
	words = words[2:]
	if e.Kind == spec.EventRecover && len(words) > 0 {
		e.Prepared = []spec.Txn{}
		for name := range strings.FieldsSeq(strings.Trim(strings.Join(words, " "), "[]")) {
			e.Prepared = append(e.Prepared, spec.Txn(name))
		}
		return e
	}
	for i, word := range words {
		switch {
		case i == 0:
			e.Txn = spec.Txn(word)
		case e.Kind == spec.EventBegin && word == "presume-commit":
			e.Presume = spec.Commit
		case e.Kind == spec.EventBegin:
			e.Participants = append(e.Participants, spec.Node(word))
		case e.Kind == spec.EventVote:
			e.Vote = valueNamed(word, spec.ReadOnly)
		case e.Kind < spec.EventWait:
			e.Outcome = valueNamed(word, spec.Unknown)
		case i == 1:
			e.Lock = spec.Lock(word)
		default:
			e.Mode = valueNamed(word, spec.Insert)
		}
	}
	return e
}

// Pick returns one of the values at random.
func Pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// RandomLockEvent draws from few names, so that cycles and conflicts are common.
func RandomLockEvent(r *rand.Rand, txns int, modes []spec.Mode) spec.Event {
	e := spec.Event{
		Node: Pick[spec.Node](r, "A", "B"), Txn: spec.Txn(fmt.Sprint("t", r.IntN(txns))),
		Lock: Pick[spec.Lock](r, "x", "x", "y"), Mode: Pick(r, modes...),
	}
	switch n := r.IntN(40); {
	case n < 16:
		e.Kind = spec.EventWait
	case n < 28:
		e.Kind = spec.EventGrant
	case n < 31:
		e.Kind, e.Mode = spec.EventCancel, 0
	case n < 35:
		e.Kind, e.Mode, e.Lock = spec.EventRelease, 0, Pick(r, e.Lock, "")
	case n < 38:
		e.Kind, e.Mode, e.Lock = spec.EventVictim, 0, ""
	case n < 39:
		e.Kind, e.Mode, e.Lock, e.Outcome = spec.EventDecide, 0, "", spec.Abort
	default:
		e = spec.Event{Kind: spec.EventCrash, Node: e.Node}
	}
	return e
}

// RandomCommit is a sound run with a few events dropped, added or swapped.
func RandomCommit(r *rand.Rand, txn string) []spec.Event {
	outcome := Pick(r, "commit", "commit", "abort")
	events := History(strings.NewReplacer("T", txn, "O", outcome).Replace(
		"tc begin T K S; K vote T yes; S vote T yes; tc decide T O; K finish T O; S finish T O; tc forget T"))
	extras := History(strings.ReplaceAll(`S recover []; S recover []; S recover [T]; S crash; S vote T no; S vote T yes
		K vote T read-only; K finish T abort; tc reply T commit; tc reply T abort; tc forget T; tc decide T abort; end`, "T", txn))
	for range r.IntN(4) {
		switch i := r.IntN(len(events) - 1); r.IntN(5) {
		case 2:
			events = slices.Insert(events, i+1, History("S crash; S recover []")...)
		case 0:
			events = slices.Delete(events, i, i+1)
		case 1:
			events[i], events[i+1] = events[i+1], events[i]
		default:
			events = slices.Insert(events, i+1, Pick(r, extras...))
		}
	}
	return events
}

// valueNamed panics on a name that no value up to last has: the test is wrong.
func valueNamed[Value interface {
	~uint8
	fmt.Stringer
}](name string, last Value) Value {
	for value := range last + 1 {
		if value.String() == name {
			return value
		}
	}
	panic("unknown word in a history: " + name)
}
