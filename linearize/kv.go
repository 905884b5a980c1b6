package linearize

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// stringOp is a get (Reads), a put (Overwrites) or an append (Succeeds).
type stringOp struct {
	effect Effect
	text   string
}

// stringState is one key's text, unless it is wild or unseen.
type stringState struct {
	text   string
	wild   bool
	unseen bool // no get sees it, whatever is appended
}

func stepString(state stringState, op stringOp) (stringState, bool) {
	switch {
	case op.effect == Reads:
		return stringState{text: op.text}, state.wild || !state.unseen && state.text == op.text
	case op.effect == Overwrites:
		return stringState{text: op.text}, true
	case state.wild || state.unseen:
		return state, true
	default:
		return stringState{text: state.text + op.text}, true
	}
}

// mergeUnseenStrings makes one state of all the texts that start no get's result,
// so that the orders of appends that nobody saw are not told apart.
func mergeUnseenStrings(ops []search.Op[stringOp]) func(stringState, stringOp) (stringState, bool) {
	seen := getsIn(ops)
	slices.Sort(seen)
	return func(state stringState, op stringOp) (stringState, bool) {
		next, allowed := stepString(state, op)
		if op.effect == Reads || next.wild || next.unseen {
			return next, allowed
		}
		if i := sort.SearchStrings(seen, next.text); i < len(seen) && strings.HasPrefix(seen[i], next.text) {
			return stringState{text: seen[i][:len(next.text)]}, true
		}
		return stringState{unseen: true}, true
	}
}

// observableStrings keeps an optional put or append only if its text is in some get's result.
func observableStrings(ops []search.Op[stringOp]) []search.Op[stringOp] {
	gets := getsIn(ops)
	return withoutUnobservable(ops, func(op stringOp) bool {
		return slices.ContainsFunc(gets, func(get string) bool { return strings.Contains(get, op.text) })
	})
}

func startsNoGet(ops []search.Op[stringOp]) func(stringState) bool {
	gets := getsIn(ops)
	return func(state stringState) bool {
		return !slices.ContainsFunc(gets, func(get string) bool { return strings.HasPrefix(get, state.text) })
	}
}

func getsIn(ops []search.Op[stringOp]) (texts []string) {
	for i := range ops {
		if ops[i].Effect == Reads {
			texts = append(texts, ops[i].Value.text)
		}
	}
	return texts
}

func loadStrings(s source) (runner, error) {
	init := s.init
	if unquoted, err := strconv.Unquote(init); err == nil {
		init = unquoted
	}
	w := &workload[stringState, stringOp]{
		Init: stringState{text: init}, Step: stepString, Wildcard: &stringState{wild: true},
		Simplify: mergeUnseenStrings, Observable: observableStrings, Heuristic: textHeuristic(init),
		words: stringWords{}, unobservable: startsNoGet,
	}
	effects := map[jepsen.Func]Effect{jepsen.Get: Reads, jepsen.Put: Overwrites, jepsen.Append: Succeeds}
	return loadKeyed(s, w, func(op stringOp) Effect { return op.effect }, func(op *jepsen.Op, value jepsen.Value) (keyed[stringOp], error) {
		key, value, err := s.splitKey(op, value)
		meaning := keyed[stringOp]{key, stringOp{effect: effects[op.F]}}
		switch kind := value.Kind(); {
		case err != nil || kind == jepsen.Nil:
		case kind == jepsen.String || kind == jepsen.Integer || kind == jepsen.Keyword || kind == jepsen.Literal:
			meaning.value.text = value.Name()
		default:
			err = fmt.Errorf("the value of a %s must be a string; found %s", op.F, value.Brief())
		}
		return meaning, err
	})
}

type stringWords struct{}

// tail quotes text from an offset, or its end alone if that is long: appends differ there.
func tail(text string, offset int) string {
	const most = 60
	offset = max(offset, len(text)-most)
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	if offset <= 0 {
		return strconv.Quote(text)
	}
	return strconv.Quote("…" + text[offset:])
}

func (stringWords) state(state stringState) string {
	if state.wild {
		return "anything"
	}
	return tail(state.text, 0)
}

func (stringWords) op(op stringOp) string {
	return map[Effect]string{Reads: "get ", Overwrites: "put ", Succeeds: "append "}[op.effect] + tail(op.text, 0)
}

// blame shows each text from a little before the first place at which any two differ.
func (stringWords) blame(op stringOp, where string, states []stringState) string {
	const context, shown = 12, 48
	common := len(op.text)
	for _, state := range states {
		same := 0
		for same < min(common, len(state.text)) && state.text[same] == op.text[same] {
			same++
		}
		common = same
	}
	excerpt := func(state stringState) string {
		text, start := state.text, 0
		if common > 2*context {
			start = common - context
		}
		if end := start + shown; len(text) > end {
			text = strings.ToValidUTF8(text[:end], "") + "…"
		}
		return tail(text, start)
	}
	seen := excerpt(stringState{text: op.text})
	if slices.ContainsFunc(states, func(state stringState) bool { return excerpt(state) == seen }) {
		return ""
	}
	return fmt.Sprintf("the get %s saw %s, but only %s was possible", where, seen, alternatives(states, excerpt))
}
