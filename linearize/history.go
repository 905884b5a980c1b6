package linearize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/memory"
	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/search"
	"github.com/lockstep/lockstep/spec"
)

// ParseError is a fault in a file. Its fields are Line and Message.
type ParseError = jepsen.Error

// ReadOptions settle what a file can't say. The zero value infers everything.
type ReadOptions struct {
	Workload string // one of Workloads
	Init     string // the first state, in EDN or JSON
	// Total, if set, is what every read of a bank must add up to.
	Total *int64
	// AllowNegative lets a bank's transfers overdraw.
	AllowNegative bool
	Memory        int64 // as in Options
	Progress      *Progress
}

// Counts says how the operations of a history ended. Its fields are OK, Info and Fail.
type Counts = jepsen.Counts

// History is a file's operations, ready to be checked.
type History struct {
	Workload   string
	Operations int
	Counts     Counts
	// Total is the money in a bank: as given, or else as its first read saw it. It is
	// nil for other workloads, and for a bank of which nothing is known.
	Total *int64
	// Warning, if not empty, is a doubt about the file that belongs next to the verdict.
	Warning string

	run runner
	// others are the histories that an ambiguous file may also stand for.
	others []otherReading
}

type otherReading struct {
	doubt func(asWritten, otherwise fmt.Stringer) string
	run   runner
}

// Check decides whether the history is linearizable, as the function Check does. It is also
// undecided if the verdict depends on whether the file's times or the order of its lines is
// believed, or on a last value that may be cut short.
func (h *History) Check(ctx context.Context, options Options) Result {
	result := h.run(ctx, options)
	if result.Verdict == spec.Undecided {
		return result
	}
	options.Brief = true
	for _, reading := range h.others {
		switch other := reading.run(ctx, options); {
		case other.Verdict == spec.Undecided && other.Reason != nothingObserved:
			return other
		case other.Verdict != result.Verdict:
			return Result{Reason: reading.doubt(result.Verdict, other.Verdict)}
		case other.ConfirmedBy == "":
			result.ConfirmedBy = ""
		}
	}
	return result
}

// Read reads a history in any of Jepsen's forms, which may be gzipped or in UTF-16.
// A fault in the text is a *ParseError. If ctx ends, the error is ctx's.
func Read(ctx context.Context, file io.Reader, options ReadOptions) (*History, error) {
	text, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	guard := search.NewGuard(ctx, options.Memory)
	parsed, err := jepsen.Parse(text, func(ops int) error {
		if options.Progress != nil {
			options.Progress.Total.Store(int64(ops))
		}
		guard.Stopped()
		return guard.Err()
	})
	var history *History
	if err == nil {
		history, err = load(parsed, options, guard)
	}
	return unlessStopped(ctx, guard, history, err)
}

// Load is the second half of Read. It is for the lockstep command, which parses a
// file once and then chooses a checker.
func Load(ctx context.Context, parsed *jepsen.History, options ReadOptions) (*History, error) {
	guard := search.NewGuard(ctx, options.Memory)
	history, err := load(parsed, options, guard)
	return unlessStopped(ctx, guard, history, err)
}

// unlessStopped makes running out of memory a verdict, since it is no fault in the file.
func unlessStopped(ctx context.Context, guard *search.Guard, history *History, err error) (*History, error) {
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(guard.Err(), memory.ErrExceeded):
		return undecidable(guard.Err().Error()), nil
	}
	return history, err
}

func undecidable(reason string) *History {
	return &History{run: func(context.Context, Options) Result { return Result{Reason: reason} }}
}

func load(parsed *jepsen.History, options ReadOptions, guard *search.Guard) (*History, error) {
	name := strings.ToLower(strings.TrimSpace(options.Workload))
	switch {
	case name != "" && !slices.Contains(Workloads(), name):
		return nil, fmt.Errorf("unknown workload %q: want one of %s", options.Workload, strings.Join(Workloads(), ", "))
	case len(parsed.Ops) == 0:
		return undecidable("nothing to judge: the file holds no operations (" + jepsen.Forms + ")"), nil
	case parsed.OnlyCompletions:
		return nil, jepsen.Errorf(parsed.Ops[0].CallLine, "this txn is completed but never invoked, so the file does not say which transactions overlap")
	}
	h := &History{Operations: len(parsed.Ops), Counts: parsed.Counts()}
	s := source{History: parsed, options: options, init: strings.TrimSpace(options.Init), guard: guard, loaded: h}
	k, err := s.kindOf(name)
	if err != nil {
		return nil, err
	}
	if k != bankKind && (options.Total != nil || options.AllowNegative) {
		return nil, fmt.Errorf("--total and --allow-negative are for a bank, but the workload is %s", k.name)
	}
	h.Workload = k.name
	if s.Unended != 0 {
		h.Warning = fmt.Sprintf("line %d has no line break: if it was cut short, its value may be wrong", s.Unended)
	}
	if h.run, err = k.load(s); err != nil {
		return nil, err
	}
	var known []jepsen.Value
	if init, err := s.initValue(); err == nil {
		known = append(known, init)
	}
	for _, reading := range parsed.OtherReadings(known...) {
		s.History, s.loaded = reading.History, &History{}
		run, err := k.load(s)
		if err != nil {
			return nil, err
		}
		h.others = append(h.others, otherReading{reading.Doubt, run})
	}
	return h, nil
}

// source is a parsed file that is being loaded.
type source struct {
	*jepsen.History
	options ReadOptions
	init    string // the text of the first state, if the user gave one
	guard   *search.Guard
	loaded  *History
}

// operations yields the file's operations, and stops early once the guard has. The
// caller's result is then thrown away.
func (s source) operations() iter.Seq2[int, *jepsen.Op] {
	return func(yield func(int, *jepsen.Op) bool) {
		for i := range s.Ops {
			if s.guard.Stopped() || !yield(i, &s.Ops[i]) {
				return
			}
		}
	}
}

// runner is a check whose types are forgotten.
type runner = func(context.Context, Options) Result

func newCheck[S, T comparable](s source) *check[S, T] {
	ops, indexes := s.Ops, s.Indexes()
	return &check[S, T]{
		observes: func(effect Effect) bool { return effect == Reads || effect == Updates },
		witness: func(i int) Witness {
			op := &ops[i]
			w := Witness{Index: i, Process: int(op.Process), CallLine: int(op.CallLine), ReturnLine: int(op.ReturnLine), Status: statusOf(op)}
			if indexes != nil {
				w.ByIndex, w.CallIndex, w.ReturnIndex = true, indexes[op.Call-1], indexes[max(op.Call, op.Return)-1]
			}
			return w
		},
	}
}

func statusOf(op *jepsen.Op) Status {
	return [...]Status{jepsen.Info: Info, jepsen.OK: OK, jepsen.Fail: Fail}[op.Outcome]
}

// initValue returns the first state as the user gave it, or nil.
func (s source) initValue() (jepsen.Value, error) {
	text := s.init
	if text == "" {
		text = "nil"
	}
	value, err := s.ParseValue(text)
	if err != nil {
		return value, s.badInit(err)
	}
	return value, nil
}

func (s source) badInit(cause error) error {
	return fmt.Errorf("--init %s: %w", jepsen.Brief(s.init), cause)
}

// keyed is an operation's meaning, and the name of the object that it works on.
type keyed[T comparable] struct {
	key   jepsen.Token // that of nil if there is only one object
	value T
}

// interpret reads what op means. A read's meaning is in its result, and it has none
// unless it is OK. Anything else takes its arguments from its invocation, which
// its completion may repeat but not contradict.
func interpret[T comparable](s source, op *jepsen.Op, parse func(*jepsen.Op, jepsen.Value) (T, error)) (meaning T, err error) {
	argument, result := s.Argument(op), s.Result(op)
	if op.F.IsRead() {
		if op.Outcome == jepsen.OK {
			meaning, err = parse(op, result)
		}
		return meaning, atLine(op.ReturnLine, err)
	}
	if meaning, err = parse(op, argument); err != nil || result.Kind() == jepsen.Nil || result.Same(argument) {
		return meaning, atLine(op.CallLine, err)
	}
	if repeated, err := parse(op, result); err != nil || repeated != meaning {
		return meaning, jepsen.Errorf(op.ReturnLine, "this %s has the value %s, but was invoked on line %d with %s", op.F, result.Brief(), op.CallLine, argument.Brief())
	}
	return meaning, nil
}

func atLine(line int32, err error) error {
	if err == nil {
		return nil
	}
	return jepsen.Errorf(line, "%v", err)
}

// loadKeyed makes an object of each key's operations.
func loadKeyed[S, T comparable](s source, w *workload[S, T], effect func(T) Effect, parse func(*jepsen.Op, jepsen.Value) (keyed[T], error)) (runner, error) {
	c, places := newCheck[S, T](s), map[jepsen.Token]int{}
	for i, op := range s.operations() {
		meaning, err := interpret(s, op, parse)
		if err != nil {
			return nil, err
		}
		if op.Outcome != jepsen.OK && op.F.IsRead() {
			continue
		}
		o := objectFor(c, places, meaning.key, w)
		if o.ops == nil && meaning.key == jepsen.NilID {
			o.ops = make([]search.Op[T], 0, len(s.Ops)-i)
		} else if o.name == "" && meaning.key != jepsen.NilID {
			o.name = "key " + jepsen.Brief(s.Text(meaning.key))
		}
		o.add(i, int64(op.Call), int64(op.Return), statusOf(op), effect(meaning.value), meaning.value)
	}
	return c.run, nil
}

// splitKey finds an operation's key: in its :key, or else first in its value.
func (s source) splitKey(op *jepsen.Op, value jepsen.Value) (jepsen.Token, jepsen.Value, error) {
	if key := s.Key(op); key.Kind() != jepsen.Nil {
		return key.ID(), value, nil
	}
	key, rest, ok := value.Pair()
	if !ok || key.Kind() == jepsen.Nil {
		return 0, value, errors.New("want a :key, or a value of the form [key value]; found " + value.Brief())
	}
	if invoked, _, ok := s.Argument(op).Pair(); ok && !invoked.Same(key) {
		return 0, value, fmt.Errorf("the key is %s, but it was %s when invoked on line %d", key.Brief(), invoked.Brief(), op.CallLine)
	}
	return key.ID(), rest, nil
}

// datum returns the ID of a value that is written or read. A bare word is far more
// likely to be damage than data.
func datum(value jepsen.Value) (jepsen.Token, error) {
	if value.Kind() == jepsen.Symbol {
		return 0, fmt.Errorf("%s is not a number, a string, a keyword or nil", value.Brief())
	}
	return value.ID(), nil
}
