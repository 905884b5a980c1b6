package jepsen

import (
	"errors"
	"fmt"
	"slices"
)

// MicroOp is one step of a transaction, such as [:append key element].
type MicroOp struct {
	F Func // Read, Write or Append
	// Object tells apart independent databases in one history. It is NilID if there is only one.
	Object     Token
	Key, Value Value
}

// microFunc reads the first item of a micro-operation.
func microFunc(verb Value) (Func, bool) {
	switch verb.Word() {
	case "r", "read":
		return Read, true
	case "w", "write":
		return Write, true
	}
	return Append, verb.Word() == "append"
}

// MicroOps returns what is known of a Txn: all that it did if it is OK, or else
// its writes. It reuses the space of buffer.
func (h *History) MicroOps(op *Op, buffer []MicroOp) ([]MicroOp, error) {
	isRead := func(m MicroOp) bool { return m.F == Read }
	invoked, err := h.appendMicroOps(buffer[:0], op, h.Argument(op))
	switch {
	case err != nil:
		return nil, Errorf(op.CallLine, "%v", err)
	case op.Outcome != OK:
		return slices.DeleteFunc(invoked, isRead), nil
	case op.result == op.argument, h.Result(op).Kind() == Nil && !slices.ContainsFunc(invoked, isRead):
		return invoked, nil
	}
	both, err := h.appendMicroOps(invoked, op, h.Result(op))
	if err != nil {
		return nil, Errorf(op.ReturnLine, "%v", err)
	}
	done := both[len(invoked):]
	if !slices.EqualFunc(invoked, done, func(a, b MicroOp) bool {
		return a.F == b.F && a.Object == b.Object && a.Key.equal(b.Key) && (isRead(a) || a.Value.equal(b.Value))
	}) {
		return nil, Errorf(op.ReturnLine, "this txn does %s, but was invoked on line %d with %s", h.Result(op).Brief(), op.CallLine, h.Argument(op).Brief())
	}
	return both[:copy(both, done)], nil
}

func (v Value) equal(other Value) bool {
	return v.head() == other.head() && !v.isCollection() || v.ID() == other.ID()
}

func (h *History) appendMicroOps(ops []MicroOp, op *Op, value Value) ([]MicroOp, error) {
	object := h.Key(op).ID()
	if first, rest, isPair := value.Pair(); isPair && first.Kind() != List {
		object, value = first.ID(), rest
	}
	if value.Kind() != List {
		return nil, errors.New("a txn needs a list such as [[:r :x 1] [:w :y 2]]; found " + value.Brief())
	}
	for item := range value.Items() {
		verb, key, datum, ok := item.Triple()
		var f Func
		if ok {
			f, ok = microFunc(verb)
		}
		if !ok {
			return nil, errors.New("want [:r key value], [:w key value] or [:append key element] in a txn; found " + item.Brief())
		}
		if err := datum.checkDatum(); err != nil {
			return nil, err
		}
		ops = append(ops, MicroOp{f, object, key, datum})
	}
	return ops, nil
}

// checkDatum refuses a bare word, which is far more likely to be damage than data.
func (v Value) checkDatum() error {
	if v.Kind() == Symbol {
		return fmt.Errorf("%s is not a number, a string, a keyword or nil", v.Brief())
	}
	return nil
}

// ElementIDs returns the ID of each item of a list, or none for nil. The caller must not change them.
func (v Value) ElementIDs() ([]Token, error) {
	if kind := v.Kind(); kind != List && kind != Nil {
		return nil, errors.New("a read of a list must return a list or nil; found " + v.Brief())
	}
	ids := v.store.tokens[v.at+1 : v.end()]
	if !slices.ContainsFunc(ids, func(t Token) bool { return t&tagMask != Token(Integer) }) {
		return ids, nil
	}
	ids = make([]Token, 0, len(ids))
	for item := range v.Items() {
		if err := item.checkDatum(); err != nil {
			return nil, err
		}
		ids = append(ids, item.ID())
	}
	return ids, nil
}

// Texts returns Text for the IDs that exist so far. It does not keep the history in memory.
func (s *Store) Texts() func(Token) string { return (&Store{atoms: s.atoms}).Text }

// Inits reads the first values of registers, in EDN or JSON: one value for them
// all, or a map of some of them. Empty text means nil.
func (s *Store) Inits(text string) (func(register Value) Token, error) {
	if text == "" {
		text = "nil"
	}
	init, err := s.ParseValue(text)
	if err == nil && init.Kind() == Symbol {
		// The shell has taken the quotes off a string.
		init, err = s.ParseValue(`"` + init.Name() + `"`)
	}
	if err != nil {
		return nil, fmt.Errorf("--init %s: %w", Brief(text), err)
	}
	if init.Kind() != Map {
		common := init.ID()
		return func(Value) Token { return common }, nil
	}
	byName := map[string]Token{}
	for name, value := range init.Entries() {
		byName[name.Name()] = value.ID()
	}
	return func(register Value) Token { return byName[register.Name()] }, nil
}
