package linearize

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testtools/histories"
	"github.com/lockstep/lockstep/spec"
)

var engines = map[string]Engine{"fast": Fast, "porcupine": Porcupine}

func TestLongHistoriesAreDecidedAndExplainedByAFewOperations(t *testing.T) {
	for _, config := range []histories.Config{
		{Workload: "cas-register", Ops: 10_000, Clients: 10, Size: 5, Info: 0.01},
		{Workload: "cas-register", Ops: 10_000, Clients: 10, Size: 5, Info: 0.05, Stale: true},
		{Workload: "cas-register", Ops: 3_000, Clients: 100, Size: 5},
		{Workload: "bank", Ops: 10_000, Clients: 10, Size: 8, Info: 0.02},
		{Workload: "bank", Ops: 10_000, Clients: 10, Size: 8, Stale: true},
		{Workload: "bank", Seed: 1, Ops: 10_000, Clients: 30, Size: 8, Opening: 100},
		{Workload: "kv", Ops: 5_000, Clients: 10, Size: 2, Info: 0.01, Stale: true},
		{Workload: "multi-register", Ops: 10_000, Clients: 30, Size: 500},
		{Workload: "multi-register", Ops: 5_000, Clients: 10, Size: 50, Stale: true},
	} {
		var progress Progress
		result := mustRead(t, generate(t, config), ReadOptions{}).Check(t.Context(), Options{Progress: &progress, Memory: 200 << 20})
		done, total := progress.Done.Load(), progress.Total.Load()
		if !config.Stale && (result.Verdict != spec.Valid || done > total || done < total*9/10) {
			t.Errorf("%+v: %s after %d of %d", config, summary(result), done, total)
		}
		if config.Stale && (result.Verdict != spec.Invalid || result.ConfirmedBy != "porcupine" || len(result.Violations[0].Witnesses) > fewWitnesses || result.Violations[0].Lines[0] < config.Ops*18/10) {
			t.Errorf("%+v: %s", config, summary(result))
		}
	}
}

// hardCase has no order, and a search must try all 40! to learn that.
func hardCase(onStep func()) (Model[uint64, int], []Op[int]) {
	history := []Op[int]{{Call: 2, Return: 3, Status: OK, Value: -1}}
	for i := range 40 {
		history = append(history, Op[int]{Process: i, Return: 1, Status: OK, Value: i})
	}
	return Model[uint64, int]{Step: func(state uint64, op int, _ Status) (uint64, bool) {
		onStep()
		return state*41 + uint64(op), op >= 0
	}}, history
}

func TestCancellingIsUndecided(t *testing.T) {
	for name, engine := range engines {
		ctx, cancel := context.WithCancelCause(t.Context())
		steps := 0
		model, history := hardCase(func() {
			if steps++; steps == 5000 {
				cancel(errors.New("interrupted"))
			}
		})
		result := Check(ctx, model, history, Options{Engine: engine})
		if got := summary(result); got != "unknown interrupted" {
			t.Errorf("%s: %s", name, got)
		}
		if engine == Fast && !strings.Contains(strings.Join(result.Findings, "\n"), "stuck at the operation by process 0 at time 3 (-1)") {
			t.Errorf("findings: %q", result.Findings)
		}
	}
}

func TestRunningOutOfMemoryIsUndecided(t *testing.T) {
	for name, engine := range engines {
		model, history := hardCase(func() {})
		if got := summary(Check(t.Context(), model, history, Options{Engine: engine, Memory: 2e6})); got != "unknown out of memory (the limit is 2.0 MB)" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAHardObjectDoesNotHideAFailureInAnother(t *testing.T) {
	model, history := hardCase(func() {})
	model.Partition = func(op int) string { return map[int]string{-2: "other"}[op] }
	history = append(history, Op[int]{Process: 7, Call: 5, Return: 6, Status: OK, Value: -2})
	want := "invalid []: other: -2 by process 7 at time 6 is not allowed when the state is 0, and no other was possible"
	if got := summary(Check(t.Context(), model, history, Options{})); got != want {
		t.Error(got)
	}
}

// A false Effect breaks the search, which relies on it. Porcupine does not.
func TestPorcupineCatchesABrokenSearch(t *testing.T) {
	for name, c := range map[string]struct {
		model Model[int, int]
		want  string
	}{
		"the second operation is never allowed, though it is said to succeed": {Model[int, int]{
			Step:   func(_, op int, _ Status) (int, bool) { return op, op == 1 },
			Effect: func(op int) Effect { return map[int]Effect{1: Overwrites, 2: Succeeds}[op] },
		}, "found this history valid, but Porcupine refuses"},
		"the first operation needs the second before it, though it is said to overwrite": {Model[int, int]{
			Step:   func(state, op int, _ Status) (int, bool) { return op, op == 2 || state == 2 },
			Effect: func(op int) Effect { return map[int]Effect{1: Overwrites, 2: Succeeds}[op] },
		}, "found this history invalid, but Porcupine finds an order"},
	} {
		history := []Op[int]{{Return: 1, Status: OK, Value: 1}, {Return: 2, Status: OK, Value: 2}}
		got := Check(t.Context(), c.model, history, Options{})
		if got.Verdict != spec.Undecided || !errors.Is(got.Err, ErrDisagreement) || !strings.Contains(got.Reason, c.want) {
			t.Errorf("%s: %s", name, summary(got))
		}
		// Without Porcupine, the replay still refuses a false order.
		if got := Check(t.Context(), c.model, history, Options{ConfirmUpTo: 1}); got.Verdict == spec.Valid || got.Err == nil {
			t.Errorf("%s, unconfirmed: %s", name, summary(got))
		}
	}
}

func TestABadOperationIsUndecided(t *testing.T) {
	for want, op := range map[string]Op[BankOp]{
		"unknown operation 0: returns at 1, before its call at 2": {Call: 2, Return: 1, Status: OK},
		"unknown operation 0: an account has no opening balance":  {Status: OK, Value: BankOp{To: 2}},
	} {
		if got := summary(CheckBank(t.Context(), []int64{1, 1}, []Op[BankOp]{op}, Options{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// randomBank has many equal times, and is not in order of call.
func randomBank(r *rand.Rand) []Op[BankOp] {
	history := make([]Op[BankOp], 1+r.IntN(9))
	for i := range history {
		call, first := r.Int64N(8), r.Int64N(4)
		history[i] = Op[BankOp]{Process: i, Call: call, Return: call + r.Int64N(5), Status: []Status{OK, OK, OK, Info, Fail}[r.IntN(5)],
			Value: BankOp{From: r.IntN(2), To: r.IntN(2), Amount: r.Int64N(3)}}
		if r.IntN(3) == 0 {
			history[i].Value = BankOp{Read: true, Balances: []int64{first, 3 - first}}
		}
	}
	return history
}

// explains is the definition of a valid bank history, tried by brute force.
func explains(balances [2]int64, left []Op[BankOp]) bool {
	if !slices.ContainsFunc(left, func(op Op[BankOp]) bool { return op.Status == OK }) {
		return true
	}
	for i, op := range left {
		next := balances
		next[op.Value.From] -= op.Value.Amount
		allowed := next[op.Value.From] >= 0 && (!op.Value.Read || [2]int64(op.Value.Balances) == balances)
		next[op.Value.To] += op.Value.Amount
		early := slices.ContainsFunc(left, func(other Op[BankOp]) bool { return other.Status == OK && other.Return < op.Call })
		if allowed && !early && op.Status != Fail && explains(next, slices.Concat(left[:i], left[i+1:])) {
			return true
		}
	}
	return false
}

func TestABankIsValidExactlyIfSomeOpeningAndOrderExplainIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 10 * *historyCount {
		history := randomBank(r)
		pinned := explains([2]int64{2, 1}, history)
		free := pinned || explains([2]int64{0, 3}, history) || explains([2]int64{1, 2}, history) || explains([2]int64{3, 0}, history) ||
			explains([2]int64{99, 99}, history)
		if got := CheckBank(t.Context(), []int64{2, 1}, history, Options{}); (got.Verdict != spec.Invalid) != pinned {
			t.Fatalf("opening pinned: %s for %+v", summary(got), history)
		}
		if got := CheckBank(t.Context(), nil, history, Options{}); (got.Verdict != spec.Invalid) != free {
			t.Fatalf("opening free: %s for %+v", summary(got), history)
		}
		var file strings.Builder
		if err := WriteBank(&file, history); err != nil {
			t.Fatal(err)
		}
		got := mustRead(t, file.String(), ReadOptions{Workload: "bank", Init: "2,1"}).Check(t.Context(), Options{})
		if (got.Verdict != spec.Invalid) != pinned {
			t.Fatalf("from a file: %s for\n%s", summary(got), &file)
		}
	}
}

func TestTextStaysTextInThePage(t *testing.T) {
	const markup = `</script><b id=x>`
	for seen, want := range map[string]string{markup: "An order for the first 2", "other": "no order allows this"} {
		text := "0 :invoke :write \"" + markup + "\"\n0 :ok :write nil\n0 :invoke :read nil\n0 :ok :read \"" + seen + "\"\n"
		var page strings.Builder
		if err := mustRead(t, text, ReadOptions{}).Check(t.Context(), Options{}).WriteHTML(&page, markup); err != nil {
			t.Fatal(err)
		}
		switch {
		case !strings.Contains(page.String(), want):
			t.Errorf("the page lacks %q", want)
		case strings.Contains(page.String(), "<b id"):
			t.Error("markup reaches the page")
		case !strings.Contains(page.String(), `"StateDescription":"{\u0026#34;\u0026lt;/script\u0026gt;`):
			t.Error("a state, which Porcupine puts into innerHTML, is not escaped")
		}
	}
}

func BenchmarkTinyBank(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	var valid [][]Op[BankOp]
	for len(valid) < 1000 {
		if history := randomBank(r); len(history) > 4 && explains([2]int64{2, 1}, history) {
			valid = append(valid, history)
		}
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		CheckBank(b.Context(), []int64{2, 1}, valid[i%len(valid)], Options{})
	}
}

func BenchmarkReadAndCheck(b *testing.B) {
	for _, workload := range histories.Workloads {
		text := generate(b, histories.Config{Workload: workload, Ops: 20_000, Clients: 10, Size: 8})
		b.Run(workload, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustRead(b, text, ReadOptions{}).Check(b.Context(), Options{})
			}
		})
	}
}

func TestAnExplanationUsesTheCallersNames(t *testing.T) {
	history := []Op[BankOp]{
		{Call: 0, Return: 1, Status: OK, Value: BankOp{From: 0, To: 1, Amount: 4}},
		{Call: 2, Return: 3, Status: OK, Value: BankOp{Read: true, Balances: []int64{5, 5}}},
	}
	names := &Names{
		Operation: func(index int) string { return []string{"by the payer", "by the auditor"}[index] },
		Account:   func(account int) string { return []string{"alice", "bob"}[account] },
	}
	const want = "invalid []: the read by the auditor saw 5 in account alice, but only 1 was possible"
	if got := summary(CheckBank(t.Context(), []int64{5, 5}, history, Options{Names: names})); got != want {
		t.Error(got)
	}
}

func TestAnExplanationUsesEachInfoTransferOnlyOnce(t *testing.T) {
	history := []Op[BankOp]{
		{Process: 0, Call: 0, Return: 1, Status: OK, Value: BankOp{From: 0, To: 1, Amount: 1}},
		{Process: 1, Call: 2, Value: BankOp{From: 0, To: 1, Amount: 1}},
		{Process: 0, Call: 3, Return: 4, Status: OK, Value: BankOp{Read: true, Balances: []int64{9, 9}}},
	}
	if got := summary(CheckBank(t.Context(), []int64{9, 9}, history, Options{})); !strings.HasSuffix(got, "but only 7 or 8 was possible") {
		t.Error(got)
	}
}
