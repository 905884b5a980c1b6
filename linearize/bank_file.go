package linearize

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/bank"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

// bankFile numbers a file's accounts. They go by name, since JSON writes as "1" in
// a read the account that is 1 in a transfer.
type bankFile struct {
	source
	numbers map[string]int
	recent  []recentAccount // by place in a read: most reads list the accounts in one order
	amounts []int64
	filled  []bool
}

type recentAccount struct {
	id     jepsen.Token
	number int
}

type transfer struct {
	from, to string
	amount   int64
}

func parseTransfer(_ *jepsen.Op, value jepsen.Value) (t transfer, err error) {
	var hasAmount bool
	if value.Kind() == jepsen.Map {
		for key, item := range value.Entries() {
			switch word := key.Word(); {
			case item.Kind() == jepsen.Nil:
			case word == "from":
				t.from = item.Name()
			case word == "to":
				t.to = item.Name()
			case word == "amount":
				t.amount, hasAmount = item.Int()
			}
		}
	}
	if t.from == "" || t.to == "" || !hasAmount {
		err = errors.New("a transfer needs :from, :to and a whole number as :amount; found " + value.Brief())
	}
	return t, err
}

// balancesIn yields the accounts of a map by their keys, and those of a list by their places.
func (f *bankFile) balancesIn(value jepsen.Value) iter.Seq2[int, jepsen.Value] {
	return func(yield func(int, jepsen.Value) bool) {
		place := 0
		if value.Kind() == jepsen.List {
			for item := range value.Items() {
				if !yield(f.number(strconv.Itoa(place)), item) {
					return
				}
				place++
			}
			return
		}
		for key, item := range value.Entries() {
			if place == len(f.recent) {
				f.recent = append(f.recent, recentAccount{id: jepsen.Unwritten})
			}
			if id := key.ID(); f.recent[place].id != id {
				f.recent[place] = recentAccount{id, f.number(key.Name())}
			}
			if !yield(f.recent[place].number, item) {
				return
			}
			place++
		}
	}
}

func (f *bankFile) number(name string) int {
	number, known := f.numbers[name]
	if !known {
		number = len(f.numbers)
		f.numbers[name] = number
	}
	return number
}

func checkBalances(value jepsen.Value) error {
	if kind := value.Kind(); kind != jepsen.Map && kind != jepsen.List && kind != jepsen.Nil {
		return errors.New("want a map or a list of balances; found " + value.Brief())
	}
	return nil
}

// parseBalances returns the balances up to the first account that has none.
func (f *bankFile) parseBalances(value jepsen.Value) ([]int64, error) {
	clear(f.filled)
	for account, item := range f.balancesIn(value) {
		amount, whole := item.Int()
		switch {
		case item.Kind() == jepsen.Nil:
			continue
		case !whole:
			return nil, fmt.Errorf("the balance %s is not a whole number", item.Brief())
		case f.filled[account]:
			return nil, errors.New("an account is listed twice in " + value.Brief())
		}
		f.amounts[account], f.filled[account] = amount, true
	}
	if lacking := slices.Index(f.filled, false); lacking >= 0 {
		return f.amounts[:lacking], nil
	}
	return f.amounts, nil
}

// findAccounts numbers, in order of name, those that the opening balances or an OK operation mention.
func (f *bankFile) findAccounts(opening jepsen.Value) ([]string, error) {
	for range f.balancesIn(opening) { // going through them numbers them
	}
	// With one opening amount for all, and no read to list them, any account may exist.
	unlisted := opening.Kind() == jepsen.Integer &&
		!slices.ContainsFunc(f.Ops, func(op jepsen.Op) bool { return op.F == jepsen.Read && op.Outcome == jepsen.OK })
	for _, op := range f.operations() {
		switch {
		case op.Outcome != jepsen.OK && (op.F == jepsen.Read || !unlisted):
		case op.F == jepsen.Read:
			if err := checkBalances(f.Result(op)); err != nil {
				return nil, atLine(op.ReturnLine, err)
			}
			for range f.balancesIn(f.Result(op)) {
			}
		default:
			t, err := parseTransfer(op, f.Argument(op))
			if err != nil {
				return nil, atLine(op.CallLine, err)
			}
			f.number(t.from)
			f.number(t.to)
		}
		if len(f.numbers) > maxNames {
			return nil, jepsen.Errorf(op.CallLine, "there are more than the limit of %d accounts", maxNames)
		}
	}
	names := slices.SortedFunc(maps.Keys(f.numbers), byLengthThenText)
	for number, name := range names {
		f.numbers[name] = number
	}
	f.recent, f.amounts, f.filled = nil, make([]int64, len(names)), make([]bool, len(names))
	return names, nil
}

// openingValue reads --init: a map, a list, one amount for every account, or the
// inside of a map or list as in a=5,b=0 and 5,0.
func (f *bankFile) openingValue() (jepsen.Value, error) {
	s := f.source
	switch {
	case strings.ContainsAny(s.init, "{[("):
	case strings.ContainsAny(s.init, "=:"):
		s.init = "{" + strings.NewReplacer("=", " ", ":", " ").Replace(s.init) + "}"
	case strings.ContainsAny(s.init, ", "):
		s.init = "[" + s.init + "]"
	}
	value, err := s.initValue()
	if err != nil || value.Kind() == jepsen.Integer {
		return value, err
	}
	if err := checkBalances(value); err != nil {
		return value, f.badInit(err)
	}
	return value, nil
}

func (f *bankFile) opening(value jepsen.Value, names []string) ([]int64, error) {
	if each, whole := value.Int(); whole {
		return slices.Repeat([]int64{each}, len(names)), nil
	}
	if value.Kind() == jepsen.Nil {
		return nil, nil
	}
	opening, err := f.parseBalances(value)
	if err == nil && len(opening) < len(names) {
		err = fmt.Errorf("account %s has no balance", jepsen.Brief(names[len(opening)]))
	}
	return opening, err
}

func loadBank(s source) (runner, error) {
	f := &bankFile{source: s, numbers: map[string]int{}}
	value, err := f.openingValue()
	if err != nil {
		return nil, err
	}
	names, err := f.findAccounts(value)
	if err != nil {
		return nil, err
	}
	l := ledger{ops: make([]search.Op[bank.Op], 0, len(s.Ops))}
	opening, err := f.opening(value, names)
	if err == nil {
		rules := bank.Rules{Accounts: len(names), Total: s.options.Total, AllowNegative: s.options.AllowNegative}
		err = l.open(bankWords{Rules: rules, name: func(account int) string { return jepsen.Brief(names[account]) }}, opening)
	}
	if err != nil {
		return nil, s.badInit(err)
	}
	for i := range s.operations() {
		if err := f.record(&l, i); err != nil {
			return nil, err
		}
	}
	s.loaded.Total = cmp.Or(s.options.Total, l.total())
	c := newCheck[bank.State, bank.Op](s)
	c.objects, c.observes = append(c.objects, l.object), isRead
	return c.run, nil
}

func (f *bankFile) record(l *ledger, i int) (err error) {
	op := &f.Ops[i]
	meaning, line := BankOp{Read: op.F == jepsen.Read}, op.CallLine
	switch {
	case f.Key(op).Kind() != jepsen.Nil:
		return jepsen.Errorf(line, "a bank operation can't have a :key")
	case !meaning.Read:
		t, err := interpret(f.source, op, parseTransfer)
		if err != nil {
			return err
		}
		meaning.From, meaning.To, meaning.Amount = f.number(t.from), f.number(t.to), t.amount
	case op.Outcome == jepsen.OK:
		line = op.ReturnLine
		meaning.Balances, err = f.parseBalances(f.Result(op))
	}
	if err == nil {
		err = l.record(i, int64(op.Call), int64(op.Return), statusOf(op), meaning)
	}
	return atLine(line, err)
}
