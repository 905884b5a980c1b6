package merge

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/format/eventlog"
	"github.com/lockstep/lockstep/internal/testtools/eventtest"
	"github.com/lockstep/lockstep/spec"
)

const (
	voted   = "tc begin t K S; K vote t yes; S vote t yes;"
	decided = voted + "tc decide t commit;"
	done    = decided + "K finish t commit; S finish t commit;"
)

// split deals events out to one log a node, each with the time that clock gives it.
func split(events []spec.Event, clock func(i int, e spec.Event) (int64, bool)) []Log {
	byNode := map[spec.Node]Log{}
	for i, e := range events {
		record := eventlog.Record{Event: e, Line: i + 1}
		record.Time, record.Timed = clock(i, e)
		byNode[e.Node] = append(byNode[e.Node], record)
	}
	var logs []Log
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		logs = append(logs, byNode[node])
	}
	return logs
}

func tenApart(i int, _ spec.Event) (int64, bool) { return int64(10 * i), true }

func rulesOf(m Merged) string {
	if m.Verdict != spec.Invalid {
		return m.Verdict.String()
	}
	var rules []string
	for _, v := range m.Violations {
		rules = append(rules, string(v.Rule))
	}
	return strings.Join(rules, " ")
}

func TestMergeTrustsTimesOnlyBeyondTheSkew(t *testing.T) {
	const phantom = "A grant t x X; B grant u y X; B wait t y X; B cancel t y; A wait u x X; B victim u"
	for _, ex := range []struct {
		events string
		skew   time.Duration
		want   string
	}{
		{"tc begin t K; tc decide t commit; K vote t yes", 9, "validity"},
		{"tc begin t K; tc decide t commit; K vote t yes", 10, "valid"},
		{phantom, 9, "false-deadlock"},
		{phantom, 10, "valid"},
		{voted + "S recover []; tc decide t commit", 0, "durability"},
		{voted + "S recover []; tc decide t commit", 10, "valid"},
		{decided + "K finish t commit; tc forget t; S finish t commit", 9, "forgetting"},
		{decided + "K finish t commit; tc forget t; S finish t commit", 10, "valid"},
		{decided + "K finish t commit; tc forget t", time.Hour, "forgetting"},
		// The commit comes before the read-only vote, or else after the loss.
		{"tc begin t K S; S vote t yes; S recover []; tc decide t commit; K vote t read-only", 15, "unknown"},
		{"tc begin t S; S vote t yes; S recover []; tc decide t commit; S vote t yes; end", 0, "durability termination"},
		{"tc begin t S; S vote t yes; S recover []; tc decide t commit; S vote t yes; end", 10, "valid"},
		{"K vote t yes; end", time.Hour, "termination"},
		{voted + "K finish t commit; S finish t abort", time.Hour, "agreement"},
	} {
		if got := rulesOf(Merge(t.Context(), split(eventtest.History(ex.events), tenApart), Options{Skew: ex.skew})); got != ex.want {
			t.Errorf("%s, skew %v: got %s, want %s", ex.events, ex.skew, got, ex.want)
		}
	}
}

func TestMergeEndsOnce(t *testing.T) {
	logs := split(eventtest.History(done), tenApart)
	for i, log := range logs {
		logs[i] = append(log, eventlog.Record{Event: spec.Event{Kind: spec.EventEnd}, Time: log[len(log)-1].Time + 1, Timed: true})
	}
	if got := rulesOf(Merge(t.Context(), logs, Options{})); got != "valid" {
		t.Error(got)
	}
}

func TestMergeKeepsFileOrderWhenAClockStepsBack(t *testing.T) {
	times := []int64{40, 20, 30, 5, 50, 60}
	logs := split(eventtest.History(done), func(i int, _ spec.Event) (int64, bool) { return times[i], true })
	if got := rulesOf(Merge(t.Context(), logs, Options{})); got != "valid" {
		t.Error(got)
	}
}

func TestMergeIsUndecidedWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := Merge(ctx, split(eventtest.History(done), tenApart), Options{}); got.Verdict != spec.Undecided || got.Doubt == "" {
		t.Errorf("%+v", got)
	}
}

// Too long to try every order, so the arguments must decide.
func TestMergeLongRunWithWrongClocks(t *testing.T) {
	var run strings.Builder
	for i := range 1000 {
		_, _ = strings.NewReplacer("T", fmt.Sprint("t", i), "U", fmt.Sprint("u", i)).WriteString(&run, `
			K grant T x X; S grant U y X; S wait T y X; K wait U x X; tc victim U; K release U; S release U; S grant T y X
			tc begin T K S; K vote T yes; S vote T yes; tc decide T commit; K finish T commit; S finish T commit
			K release T; S release T; tc forget T;`)
	}
	offsets := map[spec.Node]int64{"K": 45, "S": 20}
	clock := func(i int, e spec.Event) (int64, bool) { return int64(10*i) + offsets[e.Node], true }
	for tail, want := range map[string]string{
		"end": "valid",
		"K grant t x X; S grant u y X; S wait t y X; S cancel t y;" + strings.Repeat("tc recover;", 9) + "K wait u x X; K victim u": "false-deadlock",
	} {
		if got := rulesOf(Merge(t.Context(), split(eventtest.History(run.String()+tail), clock), Options{Skew: 45})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// everyOrder calls visit with each order that the words of Merge's doc allow.
func everyOrder(logs []Log, skew int64, order []spec.Event, visit func([]spec.Event)) {
	var next, ends []int
	for i, log := range logs {
		if len(log) == 0 || slices.ContainsFunc(logs, func(other Log) bool {
			return len(other) > 0 && other[0].Timed && other[0].Time+skew < log[0].Time
		}) {
			continue
		}
		if log[0].Kind == spec.EventEnd {
			ends = append(ends, i)
		} else {
			next = append(next, i)
		}
	}
	if next == nil {
		next = ends
	}
	if next == nil {
		visit(order)
	}
	for _, i := range next {
		rest := slices.Clone(logs)
		rest[i] = rest[i][1:]
		everyOrder(rest, skew, append(order, logs[i][0].Event), visit)
	}
}

func violationSet(violations []spec.Violation) map[string]bool {
	set := map[string]bool{}
	for _, v := range violations {
		subject := string(v.Txn)
		if v.Rule == spec.MutualExclusion {
			subject = "" // Either holder may come second.
		}
		set[fmt.Sprint(v.Rule, " ", subject)] = true
	}
	return set
}

func randomLogs(r *rand.Rand) (logs []Log, skew int64) {
	events := eventtest.RandomCommit(r, "t")
	if r.IntN(2) == 0 {
		events = eventtest.History("A grant t0 x X; B grant t1 y X; B wait t0 y X; A wait t1 x X; C victim t1")
		for range r.IntN(5) {
			events = slices.Insert(events, 1+r.IntN(len(events)), eventtest.RandomLockEvent(r, 3, []spec.Mode{spec.S, spec.X, spec.X}))
		}
		i := 2 + r.IntN(len(events)-3)
		events[i], events[i+1] = events[i+1], events[i]
	}
	if r.IntN(2) == 0 {
		events = append(events, spec.Event{Kind: spec.EventEnd})
	}
	timed := len(events) > 8 || r.IntN(8) > 0
	logs = split(events, func(i int, _ spec.Event) (int64, bool) { return int64(10 * i), timed })
	if last := len(logs) - 1; r.IntN(6) == 0 {
		// One node's events in two files.
		half := len(logs[last]) / 2
		logs = append(logs[:last:last], logs[last][:half], logs[last][half:])
	}
	return logs, eventtest.Pick[int64](r, 0, 10, 10, 20, 30)
}

func TestMergeAgainstBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	var c spec.Checker
	decidable, argued, verdicts := 0, 0, map[spec.Verdict]int{}
	for range 2000 {
		logs, skew := randomLogs(r)
		want := spec.Undecided
		var always map[string]bool
		everyOrder(logs, skew, nil, func(order []spec.Event) {
			c.Reset()
			for i, e := range order {
				c.Observe(e, i+1)
			}
			found := violationSet(c.Violations())
			if always == nil {
				always = found
			}
			maps.DeleteFunc(always, func(v string, _ bool) bool { return !found[v] })
			if c.Verdict() == spec.Valid {
				want = spec.Valid
			}
		})
		if len(always) > 0 {
			want = spec.Invalid
		}
		verdicts[want]++
		options := Options{Skew: time.Duration(skew)}
		if got := Merge(t.Context(), logs, options); got.Verdict != want || !maps.Equal(violationSet(got.Violations), always) {
			t.Fatalf("%v skew %d: got %v %v, want %v %v", logs, skew, got.Verdict, got.Violations, want, always)
		}
		if want != spec.Undecided {
			decidable++
			if newMerger(logs, options).judge(t.Context(), 0).Verdict == want {
				argued++
			}
		}
	}
	t.Logf("%v; %d of %d decided without trying every order", verdicts, argued, decidable)
	if argued < decidable*95/100 || verdicts[spec.Valid] < 300 || verdicts[spec.Invalid] < 300 {
		t.Fail()
	}
}
