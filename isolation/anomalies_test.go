package isolation_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/txnsim"
	"github.com/lockstep/lockstep/isolation"
	"github.com/lockstep/lockstep/spec"
)

// planted is where the keys and processes of a sketch start, clear of the simulator's.
const planted = 1_000_000

// sketch reads transactions that are separated by semicolons. Each is its operations,
// such as ax1 (append), wx1 (write) and rx12 (read), and may be marked fail or info.
// They all overlap, except that one marked then begins after those before it have
// ended, and one marked next also has the process of the one before it. One marked long
// overlaps all the others whatever they say.
func sketch(text string, start int64) (txns []txnsim.Txn) {
	lists, first := !strings.Contains(text, "w"), start
	for i, words := range strings.Split(text, ";") {
		t := txnsim.Txn{Process: planted + i, Status: isolation.OK}
		for word := range strings.FieldsSeq(words) {
			key := planted + int(word[1])
			value, _ := strconv.Atoi(word[2:])
			switch {
			case word == "fail", word == "info":
				t.Status = map[string]isolation.Status{"fail": isolation.Fail, "info": isolation.Info}[word]
			case word == "long":
			case word == "next":
				t.Process = txns[i-1].Process
				fallthrough
			case word == "then":
				start += 20
			case word[0] == 'a':
				t.Ops = append(t.Ops, isolation.Append(key, value))
			case word[0] == 'w':
				t.Ops = append(t.Ops, isolation.Write(key, value))
			case value == 0:
				t.Ops = append(t.Ops, isolation.ReadNil[int, int](key))
			case lists:
				var list []int
				for _, digit := range word[2:] {
					list = append(list, int(digit-'0'))
				}
				t.Ops = append(t.Ops, isolation.ReadList(key, list))
			default:
				t.Ops = append(t.Ops, isolation.ReadValue(key, value))
			}
		}
		t.Call, t.Return = start, start+10
		if strings.Contains(words, "long") {
			t.Call, t.Return = first, first+100
		}
		txns = append(txns, t)
	}
	return txns
}

const (
	uncommitted   = isolation.ReadUncommitted
	committed     = isolation.ReadCommitted
	atomic        = isolation.ReadAtomic
	snapshot      = isolation.SnapshotIsolation
	serial        = isolation.Serializable
	sessionSI     = isolation.StrongSessionSnapshotIsolation
	sessionSerial = isolation.StrongSessionSerializable
	strongSI      = isolation.StrongSnapshotIsolation
	strict        = isolation.StrictSerializable
)

// Each history breaks its level and no level that this one does not imply.
var anomalies = []struct {
	rule    spec.Rule
	weakest isolation.Level
	history string
	// edges is the length of the cycle, and words are in the message.
	edges int
	words string
}{
	{"G0", uncommitted, "ax1 ay1; ax2 ay2; rx12 ry21", 2, "interleaved"},
	{"G0", uncommitted, "ax1 ay1; ax2 ay2; rx1; ry2", 2, "interleaved"},
	{"garbage-read", uncommitted, "ax1; rx17", 0, "no transaction appended 7"},
	{"garbage-read", uncommitted, "wx1; rx7", 0, "no transaction wrote"},
	{"duplicate-elements", uncommitted, "ax1; rx11", 0, "twice"},
	{"G1a", committed, "ax1 fail; rx1", 0, "failed"},
	{"G1a", committed, "wx1 fail; rx1", 0, "failed"},
	{"dirty-update", committed, "ax1 fail; ax2; rx12", 0, "on top of"},
	{"G1b", committed, "ax1 ax2; rx1", 0, "last"},
	{"G1b", committed, "wx1 wx2; rx1", 0, "last"},
	{"G1c", committed, "ax1 ry1; ay1 rx1", 2, "future"},
	{"G1c", committed, "wx1 ry1; wy1 rx1", 2, "future"},
	{"incompatible-order", committed, "ax1 info; ax2 info; rx1; rx2", 0, "neither is a prefix"},
	{"future-read", committed, "rx1 ax1", 0, "before its own"},
	{"future-read", committed, "rx1 wx1", 0, "before its own"},
	{"internal", atomic, "ax1 rx", 0, "its own appends"},
	{"internal", atomic, "wx1; rx rx1", 0, "and later"},
	{"fractured-read", atomic, "ax1 ay1; rx1 ry", 2, "saw only part of"},
	{"fractured-read", atomic, "ax1 ay1 info; ax2; rx12 ry", 2, "saw only part of"},
	{"fractured-read", atomic, "wx1 wy1; wx2 wy2; rx1 ry2", 2, "saw only part of"},
	{"lost-update", snapshot, "rx ax1; rx ax2", 0, "both read"},
	{"lost-update", snapshot, "wx1; rx1 wx2; rx1 wx3", 0, "both read"},
	{"G-single", snapshot, "ax1; rx1 ay1; ry1 rx", 3, "yet must come after"},
	{"G-single", snapshot, "wx1; rx1 wy1; ry1 rx", 3, "yet must come after"},
	{"G-nonadjacent", snapshot, "ax1; ay1; rx1 ry; ry1 rx", 4, "disagree on the order"},
	{"G-nonadjacent", snapshot, "wx1; wy1; rx1 ry; ry1 rx", 4, "disagree on the order"},
	// Only the search finds these: the two appends to z, which nobody read, can't overlap.
	{"G-single", snapshot, "rx ay1 az1; ry ax1 az2", 2, "every order closes one of 2 cycles"},
	{"G-single", snapshot, "rx wy1 wz1; ry wx1 wz2", 2, "every order closes one of 2 cycles"},
	{"G2-item", serial, "rx ay1; ry ax1", 2, "write skew"},
	{"G2-item", serial, "wx1 wy1; rx1 wy2; ry1 wx2", 2, "write skew"},
	{"G0-process", sessionSI, "ax1; next ax2; rx21", 2, "interleaved"},
	{"G1c-process", sessionSI, "rx1; next ax1", 2, "future"},
	{"G-single-process", sessionSI, "ax1; next rx", 2, "stale read"},
	{"G-single-process", sessionSI, "wx1; next wx2; next rx1", 2, "every order"},
	{"G-nonadjacent-process", sessionSI, "ax1; next ry; ay1; next rx", 4, "disagree"},
	{"G2-item-process", sessionSerial, "ax1; next ry; ay1 rx long", 3, "write skew"},
	{"G0-realtime", strongSI, "ax1; then ax2; rx21", 2, "interleaved"},
	{"G1c-realtime", strongSI, "rx1; then ax1", 2, "future"},
	{"G-single-realtime", strongSI, "ax1; then rx", 2, "stale read"},
	{"G-single-realtime", strongSI, "wx1; then wx2; then rx1", 2, "every order"},
	{"G-nonadjacent-realtime", strongSI, "ax1; ay1 long; ry1 rx long; then ry", 4, "disagree"},
	{"G2-item-realtime", strict, "ax1; then ry; ay1 rx long", 3, "write skew"},
}

func check(t *testing.T, txns []txnsim.Txn, level isolation.Level) isolation.Result {
	t.Helper()
	result, err := isolation.Check(t.Context(), txns, isolation.Options{Level: level})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func named(result isolation.Result, rule spec.Rule) *isolation.Anomaly {
	if i := slices.IndexFunc(result.Anomalies, func(a isolation.Anomaly) bool { return a.Rule == rule }); i >= 0 {
		return &result.Anomalies[i]
	}
	return nil
}

func TestEachAnomalyBreaksJustItsLevels(t *testing.T) {
	for _, c := range anomalies {
		for _, level := range isolation.Levels() {
			want := map[bool]spec.Verdict{true: spec.Invalid, false: spec.Valid}[level.Implies(c.weakest)]
			if result := check(t, sketch(c.history, 0), level); result.Verdict != want {
				t.Errorf("%s is %v at %v: %+v", c.history, result.Verdict, level, result)
			}
		}
	}
}

func TestAnomaliesPlantedInASimulatedDatabaseAreNamed(t *testing.T) {
	for seed, c := range anomalies {
		// The database itself takes every liberty of the level that the anomaly breaks.
		txns := txnsim.Run(txnsim.Config{Seed: uint64(seed), Level: c.weakest, Lists: !strings.Contains(c.history, "w"), Txns: 200, Clients: 5, Keys: 5, WritesPerKey: 16, Info: 0.05, Lag: 5})
		result := check(t, append(txns, sketch(c.history, txns[100].Call)...), c.weakest)
		a := named(result, c.rule)
		if a == nil || len(a.Cycle) != c.edges || !strings.Contains(a.Message, c.words) {
			t.Errorf("%s: want %s with %d edges and %q, got %+v", c.history, c.rule, c.edges, c.words, result.Anomalies)
		} else if slices.ContainsFunc(a.Txns, func(w isolation.Witness) bool { return w.Process < planted }) {
			t.Errorf("%s: a bystander is blamed: %+v", c.history, a)
		}
	}
}

func TestASimulatedDatabaseIsNeverAccusedAtItsLevel(t *testing.T) {
	for _, level := range isolation.Levels() {
		for seed := range uint64(6) {
			config := txnsim.Config{Seed: seed, Level: level, Lists: seed%2 == 0, Txns: 600, Clients: 10, Keys: 6, Info: 0.05, Lag: 10}
			if seed >= 4 && !level.Implies(strongSI) {
				config.Skew = 200
			}
			txns := txnsim.Run(config)
			result := check(t, txns, level)
			if result.Verdict != spec.Valid || len(result.Order) == 0 {
				t.Fatalf("%+v: %+v", config, result)
			}
			// The simulator must use its freedom, or this test shows little.
			if level != isolation.RepeatableRead && config.Lists && !slices.Equal(result.Strongest, []isolation.Level{level}) {
				t.Errorf("%+v: %s", config, result.Holds())
			}
		}
	}
}

// Most write skews among blind writes can be explained away, so the search must get past many to find one that can't.
func TestASnapshotStoreIsShownNotToBeSerializable(t *testing.T) {
	txns := txnsim.Run(txnsim.Config{Seed: 205, Level: strongSI, Txns: 20_000, Clients: 30, Keys: 100, Info: 0.02})
	if result := check(t, txns, serial); named(result, "G2-item") == nil || !slices.Equal(result.Strongest, []isolation.Level{strongSI}) {
		t.Errorf("%v: %s", result.Verdict, result.Holds())
	}
}

func TestAShortCycleIsFoundInAHugeComponent(t *testing.T) {
	// Each transaction reads the one before it, and the last misses the first.
	const length = 5000
	var txns []txnsim.Txn
	for i := range length {
		ops := []isolation.Op[int, int]{isolation.ReadList(i, []int{1}), isolation.Append(i+1, 1)}
		txns = append(txns, txnsim.Txn{Process: i, Status: isolation.OK, Ops: ops})
	}
	txns[0].Ops[0] = isolation.Append(-1, 1)
	txns[length-1].Ops[1] = isolation.ReadNil[int, int](-1)
	long := named(check(t, txns, serial), "G-single")
	if long == nil || len(long.Cycle) != length || len(long.Explain()) > 50 {
		t.Fatalf("want a cycle of %d, explained briefly", length)
	}
	txns[4000].Ops = append(txns[4000].Ops, isolation.Append(-2, 1))
	txns[4002].Ops = append(txns[4002].Ops, isolation.ReadNil[int, int](-2))
	if short := named(check(t, txns, serial), "G-single"); short == nil || len(short.Cycle) != 3 {
		t.Error("want a cycle of 3")
	}
}

func TestWhatCannotBeDecidedSaysWhy(t *testing.T) {
	for history, words := range map[string]string{
		"ax1; ax1; rx1":      "not unique",
		"wx1 wx1":            "not unique",
		"ax1 fail; rx1 info": "no transaction is known to have committed",
		"ax1; ax2; rx1; rx2": "neither was an order",
	} {
		if result := check(t, sketch(history, 0), uncommitted); result.Verdict != spec.Undecided || !strings.Contains(result.Reason, words) {
			t.Errorf("%s: %+v", history, result)
		}
	}
	if result := check(t, sketch("ax1 fail; then ax1; then rx1", 0), strict); result.Verdict != spec.Valid {
		t.Errorf("a failed transaction may be retried as it was: %+v", result)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("out of time"))
	if result, err := isolation.Check(ctx, sketch("ax1; rx1", 0), isolation.Options{}); err != nil || result.Verdict != spec.Undecided || result.Reason != "out of time" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestWhatIsNoHistoryIsRefused(t *testing.T) {
	for words, spoil := range map[string]func(*txnsim.Txn){
		"before its call":  func(t *txnsim.Txn) { t.Return = -1 },
		"has returned":     func(t *txnsim.Txn) { t.Process = planted },
		"keep to one kind": func(t *txnsim.Txn) { t.Ops[0] = isolation.Write(1, 1) },
		"no such status":   func(t *txnsim.Txn) { t.Status = 9 },
	} {
		txns := sketch("ax1; rx1", 0)
		spoil(&txns[1])
		if _, err := isolation.Check(t.Context(), txns, isolation.Options{}); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("want %q, got %v", words, err)
		}
	}
}

func TestAHistoryMeansTheSameInAFile(t *testing.T) {
	for _, level := range isolation.Levels() {
		txns := txnsim.Run(txnsim.Config{Seed: 1, Level: level, Lists: level%2 == 0, Txns: 300, Clients: 10, Keys: 6, Info: 0.05, Lag: 10})
		var file bytes.Buffer
		if err := isolation.WriteEDN(&file, txns); err != nil {
			t.Fatal(err)
		}
		history, err := isolation.Read(t.Context(), &file, isolation.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if read, direct := history.Check(t.Context(), isolation.Options{}), check(t, txns, strict); read.Holds() != direct.Holds() {
			t.Errorf("%v: %q from the file, %q in memory", level, read.Holds(), direct.Holds())
		}
	}
}

func TestThePageKeepsAHistorysTextAsText(t *testing.T) {
	type op = isolation.Op[string, string]
	const key = "<script>"
	result, err := isolation.Check(t.Context(), []isolation.Txn[string, string]{
		{Process: 0, Status: isolation.OK, Ops: []op{isolation.ReadNil[string, string]("y"), isolation.Append(key, key)}},
		{Process: 1, Status: isolation.OK, Ops: []op{isolation.ReadNil[string, string](key), isolation.Append("y", key)}},
	}, isolation.Options{})
	var page strings.Builder
	if err := errors.Join(err, result.WriteHTML(&page, key)); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, key) || strings.Contains(text, "ZgotmplZ") || strings.Count(text, "<circle") != 2 {
		t.Error(text)
	}
}
