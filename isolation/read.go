package isolation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/textfile"
	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/infer"
	"github.com/lockstep/lockstep/spec"
)

// The workloads, by Elle's names.
const (
	ListAppend = "list-append"
	RWRegister = "rw-register"
)

// ParseError is a fault in a file. Its fields are Line and Message.
type ParseError = jepsen.Error

// ReadOptions settle what a file can't say. The zero value infers everything.
type ReadOptions struct {
	Workload string // ListAppend or RWRegister
	// Init is the registers' first value, or a map of some first values, in EDN or JSON.
	Init string
}

// History is a file's transactions, ready to be checked. It is not safe for concurrent use.
type History struct {
	Workload     string
	Transactions int
	// Ambiguity, if not empty, names a value that is written to a key twice. Every level is then undecided.
	Ambiguity string
	// Warning, if not empty, is a doubt about the file that belongs next to the verdict.
	Warning string

	analysis *infer.Analysis
	// others are the histories that the file may also stand for.
	others []otherReading
}

type otherReading struct {
	analysis *infer.Analysis
	doubt    func(asWritten, otherwise fmt.Stringer) string
}

// Read reads a history in any of Jepsen's forms, which may be gzipped or in UTF-16.
// A fault in the text is a *ParseError. If ctx ends, the error is ctx's.
func Read(ctx context.Context, file io.Reader, options ReadOptions) (*History, error) {
	text, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	parsed, err := jepsen.Parse(text, func(int) error { return ctx.Err() })
	if err != nil {
		return nil, err
	}
	return Load(ctx, parsed, options)
}

// Load is the second half of Read. It is for the lockstep command, which parses a
// file once and then chooses a checker.
func Load(ctx context.Context, parsed *jepsen.History, options ReadOptions) (*History, error) {
	workload, err := workloadOf(parsed, options.Workload)
	if err != nil {
		return nil, err
	}
	options.Workload, options.Init = workload, strings.TrimSpace(options.Init)
	if workload == ListAppend && !slices.Contains([]string{"", "nil", "null", "[]"}, options.Init) {
		return nil, errors.New("--init is for registers: the lists of list-append start empty")
	}
	h := &History{Workload: workload, Transactions: len(parsed.Ops)}
	for _, reading := range parsed.OtherReadings() {
		other, err := analyze(ctx, reading.History, options)
		if err != nil {
			return nil, err
		}
		h.others = append(h.others, otherReading{other, reading.Doubt})
	}
	if h.analysis, err = analyze(ctx, parsed, options); err != nil {
		return nil, err
	}
	if h.Ambiguity = h.analysis.Ambiguity; h.Transactions > 0 && h.Ambiguity == "" && !h.analysis.ReadsAnyWrite() {
		h.Warning = "no read shows any write, so the verdict says little: each ok entry must hold what its reads returned"
	}
	return h, nil
}

// Check judges the history, as the function Check does. A level is also undecided if the file
// has no read, or if the verdict depends on whether its times or the order of its lines is believed.
func (h *History) Check(ctx context.Context, options Options) Result {
	if !slices.ContainsFunc(h.analysis.Ops, func(op history.Op) bool { return !op.Writes }) {
		return Result{Level: options.Level, Reason: "nothing to judge: no ok transaction read anything"}
	}
	result := judge(ctx, h.analysis, nil, options)
	for _, reading := range h.others {
		other := judge(ctx, reading.analysis, nil, options)
		if result.Verdict != spec.Undecided && other.Verdict != result.Verdict {
			if other.Verdict != spec.Undecided {
				other.Reason = reading.doubt(result.Verdict, other.Verdict)
			}
			result = Result{Level: result.Level, Reason: other.Reason, verdicts: result.verdicts}
		}
		for level, verdict := range result.verdicts {
			if other.verdicts == nil || other.verdicts[level] != verdict {
				result.verdicts[level] = spec.Undecided
			}
		}
		result.summarize()
	}
	return result
}

// workloadOf goes by the first write or, if there is none, by whether any read returned a list.
func workloadOf(parsed *jepsen.History, given string) (string, error) {
	switch name := strings.ToLower(strings.TrimSpace(given)); name {
	case ListAppend, RWRegister:
		return name, nil
	case "":
	default:
		return "", fmt.Errorf("unknown workload %q: want %s or %s", given, ListAppend, RWRegister)
	}
	workload := RWRegister
	for i := range parsed.Ops {
		ops, err := microOps(parsed, &parsed.Ops[i], nil)
		if err != nil {
			return "", err
		}
		for _, op := range ops {
			switch {
			case op.F == jepsen.Append:
				return ListAppend, nil
			case op.F == jepsen.Write:
				return RWRegister, nil
			case op.Value.Kind() == jepsen.List:
				workload = ListAppend
			}
		}
	}
	return workload, nil
}

func microOps(parsed *jepsen.History, op *jepsen.Op, buffer []jepsen.MicroOp) ([]jepsen.MicroOp, error) {
	if op.F != jepsen.Txn {
		return nil, jepsen.Errorf(op.CallLine, "isolation levels are for transactions such as [[:append :x 1] [:r :y nil]], but this is a %s", op.F)
	}
	return parsed.MicroOps(op, buffer)
}

// loader turns a parsed file into the compact form.
type loader struct {
	*history.History
	initOf func(register jepsen.Value) jepsen.Token
	// A key is the ID of an object, above that of a name.
	keys numbering[uint64]
}

func analyze(ctx context.Context, parsed *jepsen.History, options ReadOptions) (*infer.Analysis, error) {
	h := &history.History{OfLists: options.Workload == ListAppend, Untimed: parsed.OnlyCompletions, Txns: make([]history.Txn, 0, len(parsed.Ops))}
	l := loader{History: h, keys: numbering[uint64]{numbers: map[uint64]uint32{}}}
	var err error
	if l.initOf, err = parsed.Inits(options.Init); err != nil {
		return nil, err
	}
	var ops []jepsen.MicroOp
	for i := range parsed.Ops {
		op := &parsed.Ops[i]
		if i%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if ops, err = microOps(parsed, op, ops); err != nil {
			return nil, err
		}
		if len(h.Ops)+len(ops) > cap(h.Ops) {
			// Guess that the rest are like those so far, since a large slice is slow to copy.
			h.Ops = slices.Grow(h.Ops, len(ops)+min(8*len(h.Ops), len(h.Ops)*(len(parsed.Ops)-i)/(i+1)*17/16))
		}
		l.addTxn(i, op, parsed.Indexes())
		for _, step := range ops {
			if err := l.addOp(op, step); err != nil {
				return nil, err
			}
		}
	}
	text, keys := parsed.Texts(), l.keys.things
	h.ValueText = func(value history.Value) string { return jepsen.Brief(text(jepsen.Token(value))) }
	h.KeyText = func(key int32) string {
		object, name := jepsen.Token(keys[key]>>32), jepsen.Token(keys[key])
		if object != jepsen.NilID {
			return jepsen.Brief(text(object) + "/" + text(name))
		}
		return jepsen.Brief(text(name))
	}
	return infer.Analyze(ctx, h)
}

func (l *loader) addTxn(index int, op *jepsen.Op, indexes []int64) {
	txn := history.Txn{
		Call: int64(op.Call), Return: int64(op.Return), Process: int(op.Process), CallLine: op.CallLine, ReturnLine: op.ReturnLine, Index: int32(index),
		Status: [...]history.Status{jepsen.Info: history.Info, jepsen.OK: history.OK, jepsen.Fail: history.Fail}[op.Outcome],
	}
	if indexes != nil {
		l.Indexes = append(l.Indexes, [2]int64{indexes[op.Call-1], indexes[max(op.Call, op.Return)-1]})
	}
	l.AddTxn(txn)
}

func (l *loader) addOp(op *jepsen.Op, step jepsen.MicroOp) error {
	key := int32(l.keys.number(uint64(step.Object)<<32 | uint64(step.Key.ID())))
	if int(key) == l.Keys() {
		l.AddKey(history.Value(l.initOf(step.Key)))
	}
	switch {
	case step.F == jepsen.Append && !l.OfLists:
		return jepsen.Errorf(op.CallLine, "this txn appends, but the workload is %s: a history must keep to lists or to registers", RWRegister)
	case step.F == jepsen.Write && l.OfLists:
		return jepsen.Errorf(op.CallLine, "this txn writes a register, but the workload is %s: a history must keep to lists or to registers", ListAppend)
	case step.F != jepsen.Read:
		l.AddWrite(key, history.Value(step.Value.ID()))
	case l.OfLists:
		elements, err := step.Value.ElementIDs()
		if err != nil {
			return jepsen.Errorf(op.ReturnLine, "%v", err)
		}
		history.AddListRead(l.History, key, elements)
	default:
		l.AddRegisterRead(key, history.Value(step.Value.ID()))
	}
	return nil
}
