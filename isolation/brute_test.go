package isolation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/lockstep/lockstep/spec"
)

var histories = flag.Int("histories", 1000, "how many random histories to compare with brute force")

type (
	txn = Txn[int, int]
	op  = Op[int, int]
)

// randomHistory has up to five transactions on two keys. They commit in a random
// order, and each read sees a random part of it, so that most levels are close calls.
func randomHistory(r *rand.Rand, lists bool) []txn {
	txns, written, now := make([]txn, 2+r.IntN(4)), 0, [3]int64{}
	for i := range txns {
		process := r.IntN(len(now))
		t := &txns[i]
		t.Process, t.Call, t.Status = process, now[process]+r.Int64N(3), []Status{OK, OK, OK, OK, OK, OK, Info, Fail}[r.IntN(8)]
		t.Return = t.Call + r.Int64N(6)
		now[process] = t.Return + 1
		for range 1 + r.IntN(3) {
			written++
			t.Ops = append(t.Ops, []op{ReadNil[int, int](r.IntN(2)), Write(r.IntN(2), written)}[r.IntN(2)])
		}
	}
	rarely := func() bool { return r.IntN(25) == 0 }
	var commits []int
	for _, i := range r.Perm(len(txns)) {
		visible := commits[:len(commits)-r.IntN(1+min(2, len(commits)))]
		for j, step := range txns[i].Ops {
			if step.writes() {
				if lists {
					txns[i].Ops[j].kind = appendElement
				}
				continue
			}
			if r.IntN(4) == 0 {
				visible = commits[:r.IntN(1+len(commits))]
			}
			seen := valuesOf(txns, visible, step.key)
			if own := writesOf(txns[i].Ops[:j], step.key); !rarely() {
				seen = append(seen, own...)
			}
			if rarely() {
				seen = slices.Insert(seen, r.IntN(1+len(seen)), 1+r.IntN(written))
			} else if len(seen) > 0 && rarely() {
				seen = seen[:len(seen)-1]
			}
			txns[i].Ops[j] = readOf(step.key, seen, lists)
		}
		if txns[i].Status != Fail || rarely() {
			commits = append(commits, i)
		}
	}
	return txns
}

func readOf(key int, writes []int, lists bool) op {
	switch {
	case lists:
		return ReadList(key, writes)
	case len(writes) == 0:
		return ReadNil[int, int](key)
	default:
		return ReadValue(key, writes[len(writes)-1])
	}
}

func writesOf(ops []op, key int) (values []int) {
	for _, o := range ops {
		if o.writes() && o.key == key {
			values = append(values, o.value)
		}
	}
	return values
}

func valuesOf(txns []txn, commits []int, key int) (values []int) {
	for _, i := range commits {
		values = append(values, writesOf(txns[i].Ops, key)...)
	}
	return values
}

// shows reports whether a read returns the state that some writes leave.
func shows(read op, writes []int) bool {
	switch {
	case read.kind == readList:
		return slices.Equal(read.list, writes)
	case len(writes) == 0:
		return read.kind == readNil
	default:
		return read.kind == readValue && read.value == writes[len(writes)-1]
	}
}

// bruteForce tries every order of the OK transactions and any of the unfinished ones.
func bruteForce(txns []txn, level Level, commits []int) bool {
	complete := true
	for i, t := range txns {
		if t.Status == Fail || slices.Contains(commits, i) {
			continue
		}
		complete = complete && t.Status != OK
		if (level == ReadUncommitted || mayCommitNext(txns, level, commits, i)) && bruteForce(txns, level, append(slices.Clip(commits), i)) {
			return true
		}
	}
	switch {
	case !complete:
		return false
	case level == ReadUncommitted:
		return allowsDirtyReads(txns, commits)
	default:
		return true
	}
}

func mayCommitNext(txns []txn, level Level, commits []int, i int) bool {
	switch level {
	case ReadCommitted:
		return readsCommitted(txns, commits, i)
	case ReadAtomic:
		for subset := range 1 << len(commits) {
			visible := slices.DeleteFunc(slices.Clone(commits), func(j int) bool { return subset>>slices.Index(commits, j)&1 == 0 })
			if readsFrom(txns, visible, i) && readsCommitted(txns, commits, i) {
				return true
			}
		}
		return false
	}
	for size := len(commits); size >= 0; size-- {
		if readsFrom(txns, commits[:size], i) && seesPredecessors(txns, level, commits[:size], i) {
			return true
		}
		if level.Implies(Serializable) || size > 0 && conflict(txns[commits[size-1]], txns[i]) {
			return false
		}
	}
	return false
}

func conflict(a, b txn) bool {
	return slices.ContainsFunc(a.Ops, func(o op) bool { return o.writes() && writesOf(b.Ops, o.key) != nil })
}

func readsFrom(txns []txn, visible []int, i int) bool {
	for j, o := range txns[i].Ops {
		if txns[i].Status == OK && !o.writes() && !shows(o, append(valuesOf(txns, visible, o.key), writesOf(txns[i].Ops[:j], o.key)...)) {
			return false
		}
	}
	return true
}

func seesPredecessors(txns []txn, level Level, snapshot []int, i int) bool {
	for j, t := range txns {
		must := level.Implies(StrongSnapshotIsolation) || level.Implies(StrongSessionSnapshotIsolation) && t.Process == txns[i].Process
		if must && t.Status == OK && t.Return < txns[i].Call && !slices.Contains(snapshot, j) {
			return false
		}
	}
	return true
}

// readsCommitted lets each read see any earlier state, or one that the transaction has made.
func readsCommitted(txns []txn, commits []int, i int) bool {
	for j, o := range txns[i].Ops {
		allowed := o.writes() || txns[i].Status != OK
		for size := range len(commits) + 1 {
			allowed = allowed || shows(o, valuesOf(txns, commits[:size], o.key))
		}
		for done := range j + 1 {
			allowed = allowed || shows(o, append(valuesOf(txns, commits, o.key), writesOf(txns[i].Ops[:done], o.key)...))
		}
		if !allowed {
			return false
		}
	}
	return true
}

func allowsDirtyReads(txns []txn, commits []int) bool {
	all := make([]int, len(txns))
	for i := range all {
		all[i] = i
	}
	for _, t := range txns {
		for _, o := range t.Ops {
			if t.Status != OK || o.writes() {
				continue
			}
			seen, final := o.list, valuesOf(txns, commits, o.key)
			if o.kind == readValue {
				seen = []int{o.value}
			}
			var committed []int
			for n, value := range seen {
				if !slices.Contains(valuesOf(txns, all, o.key), value) || slices.Contains(seen[:n], value) {
					return false
				}
				if slices.Contains(final, value) {
					committed = append(committed, value)
				}
			}
			if o.kind == readList && !slices.Equal(committed, final[:len(committed)]) {
				return false
			}
		}
	}
	return true
}

func linearizable(txns []txn) bool {
	var ops []porcupine.Operation
	for i, t := range txns {
		if t.Status == Info {
			t.Return = 1 << 40
		}
		if t.Status != Fail {
			ops = append(ops, porcupine.Operation{Input: i, Call: t.Call, Return: t.Return})
		}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return []int{} },
		Step: func(state, input, _ any) (bool, any) {
			return readsFrom(txns, state.([]int), input.(int)), append(slices.Clip(state.([]int)), input.(int))
		},
		Equal: func(a, b any) bool { return slices.Equal(a.([]int), b.([]int)) },
	}, ops)
}

func asText(txns []txn) string {
	var text strings.Builder
	if err := WriteEDN(&text, txns); err != nil {
		return err.Error()
	}
	return text.String()
}

func TestVerdictsAgreeWithBruteForceAndPorcupine(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(*histories) {
		lists := seed%2 == 0
		txns := randomHistory(rand.New(rand.NewPCG(seed, 0)), lists)
		if !slices.ContainsFunc(txns, func(t txn) bool { return t.Status == OK }) {
			continue
		}
		var holds [len(levels)]bool
		for _, level := range Levels() {
			holds[level] = bruteForce(txns, level, nil)
		}
		if linearizable(txns) != holds[StrictSerializable] {
			t.Fatalf("seed %d: Porcupine and brute force differ on\n%s", seed, asText(txns))
		}
		for _, level := range Levels() {
			result, err := Check(t.Context(), txns, Options{Level: level})
			brief, _ := Check(t.Context(), txns, Options{Level: level, Brief: true})
			if fault := disagreement(result, holds); err != nil || fault != "" || brief.Verdict != result.Verdict {
				t.Fatalf("seed %d at %v: %v %s (brief: %v)\n%+v\n%s", seed, level, err, fault, brief.Verdict, result, asText(txns))
			}
			seen[fmt.Sprint(lists, level, result.Verdict)]++
		}
	}
	for _, level := range Levels() {
		for _, outcome := range [][]any{{true, level, spec.Valid}, {true, level, spec.Invalid}, {false, level, spec.Valid}, {false, level, spec.Invalid}} {
			if n := seen[fmt.Sprint(outcome...)]; n < 5 {
				t.Errorf("only %d histories were (lists, level, verdict) = %v", n, outcome)
			}
		}
	}
}

// disagreement says how a result differs from the truth about each level.
func disagreement(result Result, holds [len(levels)]bool) string {
	for level, verdict := range result.verdicts {
		// Elle allows reads with no common order at read uncommitted, and no order can replay them.
		excused := Level(level) == ReadUncommitted && verdict == spec.Undecided
		if (verdict == spec.Valid) != holds[level] || verdict == spec.Undecided && !excused {
			return fmt.Sprintf("%v is %v", Level(level), verdict)
		}
	}
	if (result.Verdict == spec.Invalid) != (len(result.Anomalies) > 0) {
		return "the verdict and the anomalies differ"
	}
	for _, a := range result.Anomalies {
		if weakest := weakestForbidding(a.Rule); holds[weakest] || !result.Level.Implies(weakest) && a.Rule != "G0" {
			return fmt.Sprintf("%s is named, which %v forbids", a.Rule, weakest)
		}
		for _, cycle := range append(a.Alternatives, a.Cycle) {
			visited := map[string]bool{}
			for i, edge := range cycle {
				if edge.To != cycle[(i+1)%len(cycle)].From || visited[edge.From] || edge.From == edge.To {
					return "a cycle is broken, or visits a transaction twice"
				}
				visited[edge.From] = true
			}
		}
	}
	return ""
}

// weakestForbidding follows Elle's table, among the levels that this package has.
func weakestForbidding(rule spec.Rule) Level {
	name := string(rule)
	serial := strings.HasPrefix(name, "G2-item")
	switch {
	case strings.HasSuffix(name, "-realtime"):
		return map[bool]Level{true: StrictSerializable, false: StrongSnapshotIsolation}[serial]
	case strings.HasSuffix(name, "-process"):
		return map[bool]Level{true: StrongSessionSerializable, false: StrongSessionSnapshotIsolation}[serial]
	}
	return map[string]Level{
		"garbage-read": ReadUncommitted, "duplicate-elements": ReadUncommitted,
		// At read uncommitted, an unfinished transaction on a G0 cycle may have been read dirty.
		"G0": ReadCommitted, "G1a": ReadCommitted, "G1b": ReadCommitted, "G1c": ReadCommitted,
		"dirty-update": ReadCommitted, "incompatible-order": ReadCommitted, "future-read": ReadCommitted,
		"internal": ReadAtomic, "fractured-read": ReadAtomic,
		"lost-update": SnapshotIsolation, "G-single": SnapshotIsolation, "G-nonadjacent": SnapshotIsolation, "G2-item": Serializable,
	}[name]
}
