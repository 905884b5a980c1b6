package spec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// history reads events in the shorthand "K vote t1 yes; K crash; K recover [t1]; end".
func history(text string) []Event {
	var events []Event
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(line); len(words) > 0 {
			events = append(events, shorthand(words))
		}
	}
	return events
}

func shorthand(words []string) Event {
	if words[0] == "end" {
		return Event{Kind: EventEnd}
	}
	e := Event{Node: Node(words[0]), Kind: Kind(slices.Index(kindNames, words[1]))}
	words = words[2:]
	if e.Kind == EventRecover && len(words) > 0 {
		e.Prepared = []Txn{}
		for name := range strings.FieldsSeq(strings.Trim(strings.Join(words, " "), "[]")) {
			e.Prepared = append(e.Prepared, Txn(name))
		}
		return e
	}
	for i, word := range words {
		switch {
		case i == 0:
			e.Txn = Txn(word)
		case e.Kind == EventBegin:
			e.Participants = append(e.Participants, Node(word))
		case e.Kind == EventVote:
			e.Vote = Vote(slices.Index(voteNames, word))
		case e.Kind < EventWait:
			e.Outcome = Outcome(slices.Index(outcomeNames, word))
		case i == 1:
			e.Lock = Lock(word)
		default:
			e.Mode = Mode(slices.Index(modeNames, word))
		}
	}
	return e
}

// summary is "valid", "unknown", or each violation's rule and lines.
func summary(verdict Verdict, violations []Violation) string {
	if verdict != Invalid {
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
		c := Check(history(ex.events))
		if got := summary(c.Verdict(), c.Violations()); got != ex.want {
			t.Errorf("%s: got %s, want %s", ex.name, got, ex.want)
		}
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomLockEvent draws from few names, so that cycles and conflicts are common.
func randomLockEvent(r *rand.Rand, txns int, modes []Mode) Event {
	e := Event{
		Node: pick[Node](r, "A", "B"), Txn: Txn(fmt.Sprint("t", r.IntN(txns))),
		Lock: pick[Lock](r, "x", "x", "y"), Mode: pick(r, modes...),
	}
	switch n := r.IntN(40); {
	case n < 16:
		e.Kind = EventWait
	case n < 28:
		e.Kind = EventGrant
	case n < 31:
		e.Kind, e.Mode = EventCancel, 0
	case n < 35:
		e.Kind, e.Mode, e.Lock = EventRelease, 0, pick(r, e.Lock, "")
	case n < 38:
		e.Kind, e.Mode, e.Lock = EventVictim, 0, ""
	case n < 39:
		e.Kind, e.Mode, e.Lock, e.Outcome = EventDecide, 0, "", Abort
	default:
		e = Event{Kind: EventCrash, Node: e.Node}
	}
	return e
}

// randomCommit is a sound run with a few events dropped, added or swapped.
func randomCommit(r *rand.Rand, txn string) []Event {
	outcome := pick(r, "commit", "commit", "abort")
	events := history(strings.NewReplacer("T", txn, "O", outcome).Replace(
		"tc begin T K S; K vote T yes; S vote T yes; tc decide T O; K finish T O; S finish T O; tc forget T"))
	extras := history(strings.ReplaceAll(`S recover []; S recover []; S recover [T]; S crash; S vote T no; S vote T yes
		K vote T read-only; K finish T abort; tc reply T commit; tc reply T abort; tc forget T; tc decide T abort; end`, "T", txn))
	for range r.IntN(4) {
		switch i := r.IntN(len(events) - 1); r.IntN(5) {
		case 2:
			events = slices.Insert(events, i+1, history("S crash; S recover []")...)
		case 0:
			events = slices.Delete(events, i, i+1)
		case 1:
			events[i], events[i+1] = events[i+1], events[i]
		default:
			events = slices.Insert(events, i+1, pick(r, extras...))
		}
	}
	return events
}
