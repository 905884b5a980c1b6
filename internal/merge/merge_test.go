package merge

import (
	"context"
	"flag"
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

// testLog is one file's events.
type testLog []eventlog.Record

func logsOf(files []testLog) *Logs {
	logs := new(Logs)
	for _, file := range files {
		logs.StartLog()
		for i := range file {
			logs.Add(&file[i])
		}
	}
	return logs
}

func judge(ctx context.Context, files []testLog, options Options) Result {
	return logsOf(files).Judge(ctx, options)
}

// split deals events out to one log a node, each with the time that clock gives it.
func split(events []spec.Event, clock func(i int, e spec.Event) (int64, bool)) []testLog {
	byNode := map[spec.Node]testLog{}
	for i, e := range events {
		record := eventlog.Record{Event: e, Line: i + 1}
		record.Time, record.Timed = clock(i, e)
		byNode[e.Node] = append(byNode[e.Node], record)
	}
	var logs []testLog
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		logs = append(logs, byNode[node])
	}
	return logs
}

func tenApart(i int, _ spec.Event) (int64, bool) { return int64(10 * i), true }

func rulesOf(m Result) string {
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
		{"tc begin t S; S vote t yes; S recover []; tc decide t commit; S vote t yes; end", 10, "unknown"},
		{"K vote t yes; end", time.Hour, "termination"},
		{voted + "K finish t commit; S finish t abort", time.Hour, "agreement"},
	} {
		if got := rulesOf(judge(t.Context(), split(eventtest.History(ex.events), tenApart), Options{Skew: ex.skew})); got != ex.want {
			t.Errorf("%s, skew %v: got %s, want %s", ex.events, ex.skew, got, ex.want)
		}
	}
}

func TestMergeEndsOnce(t *testing.T) {
	logs := split(eventtest.History(done), tenApart)
	for i, log := range logs {
		logs[i] = append(log, eventlog.Record{Kind: spec.EventEnd, Time: log[len(log)-1].Time + 1, Timed: true})
	}
	if got := rulesOf(judge(t.Context(), logs, Options{})); got != "valid" {
		t.Error(got)
	}
}

func TestMergeKeepsFileOrderWhenAClockStepsBack(t *testing.T) {
	times := []int64{40, 20, 30, 5, 50, 60}
	logs := split(eventtest.History(done), func(i int, _ spec.Event) (int64, bool) { return times[i], true })
	if got := rulesOf(judge(t.Context(), logs, Options{})); got != "valid" {
		t.Error(got)
	}
}

func TestMergeIsUndecidedWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := judge(ctx, split(eventtest.History(done), tenApart), Options{}); got.Verdict != spec.Undecided || got.Reason == "" {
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
		if got := rulesOf(judge(t.Context(), split(eventtest.History(run.String()+tail), clock), Options{Skew: 45})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// everyOrder calls visit with each order that the words of the package's doc allow.
func everyOrder(logs []testLog, skew int64, order []spec.Event, visit func([]spec.Event)) {
	var next, ends []int
	for i, log := range logs {
		if len(log) == 0 || slices.ContainsFunc(logs, func(other testLog) bool {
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

// randomVariant is a short run of one of the variants, with a few events dropped, added or swapped.
func randomVariant(r *rand.Rand) []spec.Event {
	events := eventtest.History(eventtest.Pick(r,
		"tc begin t K L; K vote t yes; L finish t commit; tc decide t commit; K finish t commit; tc forget t",
		"K begin t K S; S vote t yes; K decide t commit; K finish t commit; S finish t commit; K forget t",
		"tc begin t S; S begin t K; K finish t commit; S finish t commit; tc decide t commit",
		"tc begin t K S presume-commit; K vote t yes; S vote t no; tc decide t abort; K finish t abort; tc forget t",
		"tc begin t K presume-commit; K vote t yes; tc decide t commit; tc forget t; K finish t commit; K recover [t]; K finish t commit",
		"tc begin t S; S begin t K; K vote t yes; S vote t yes; tc decide t commit; S finish t commit; K finish t commit; S forget t",
		"tc begin t K S; K vote t read-only; K finish t abort; S vote t yes; tc decide t commit; S finish t commit",
		"tc begin t K; K vote t yes; tc decide t commit; K finish t commit; tc begin t K; K vote t no; tc decide t abort",
		"K grant t x X; tc begin t K; K vote t yes; K release t; K grant u x X; tc decide t commit; K finish t commit",
		"K grant t x X; K recover []; K grant u x X; tc begin t K; K vote t yes; tc decide t commit; K finish t commit",
		"K grant t x X; K wait u x X; tc begin t K; K vote t yes; tc decide t commit; K finish t commit; K release t",
		"K grant t x X; tc begin t K; K vote t yes; tc decide t abort; K crash; K grant u x X; K recover []",
		"K grant t x X; tc begin t K S; S vote t yes; K crash; K grant u x X; K finish t commit; K recover []; tc decide t commit",
		"tc begin t K; K finish t commit; tc forget t; tc begin t K; K crash; K finish t commit; K recover []; tc decide t commit",
		"K grant t x X; K wait u x X; tc begin t K; tc reply t abort; tc forget t; K release t",
		"K grant t x X; S victim t; K release t; K grant t x X; tc begin t K; K vote t yes; tc decide t commit",
	))
	extras := eventtest.History(`K recover []; K recover [t]; K crash; K vote t yes; K vote t no; K vote t read-only; S vote t yes; L vote t yes
		K finish t commit; K finish t abort; S finish t commit; S decide t commit; tc reply t commit; tc forget t; S forget t
		tc decide t abort; tc begin t K; tc recover; K grant t x X; K grant u x X; K release t; K wait u x X; K victim t`)
	for range r.IntN(4) {
		switch i := r.IntN(len(events) - 1); r.IntN(4) {
		case 0:
			events = slices.Delete(events, i, i+1)
		case 1:
			events[i], events[i+1] = events[i+1], events[i]
		default:
			events = slices.Insert(events, i+1, eventtest.Pick(r, extras...))
		}
	}
	return events
}

var bruteForceCases = flag.Int("cases", 1500, "how many random merges to compare with brute force")

func randomLogs(r *rand.Rand) (logs []testLog, skew int64) {
	events := eventtest.RandomCommit(r, "t")
	if kind := r.IntN(4); kind > 1 {
		events = randomVariant(r)
	} else if kind == 0 {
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
	decidable, argued, verdicts := 0, 0, map[spec.Verdict]int{}
	for range *bruteForceCases {
		logs, skew := randomLogs(r)
		options := Options{Skew: time.Duration(skew), StartsLate: r.IntN(8) == 0, NoBegins: r.IntN(8) == 0}
		// The arguments alone come first. They also say which names may be reused.
		m := newMerger(logsOf(logs), options)
		byArgument := m.judge(t.Context(), 0)
		c := m.newChecker()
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
		for v := range violationSet(byArgument.Violations) {
			if !always[v] {
				t.Errorf("%s%+v: %s is not in every order", show(logs), options, v)
			}
		}
		if got := judge(t.Context(), logs, options); got.Verdict != want || !maps.Equal(violationSet(got.Violations), always) {
			t.Errorf("%s%+v: got %v %v, want %v %v", show(logs), options, got.Verdict, got.Violations, want, always)
		}
		if want != spec.Undecided {
			decidable++
			if byArgument.Verdict == want {
				argued++
			}
		}
	}
	t.Logf("%v; %d of %d decided without trying every order", verdicts, argued, decidable)
	if argued < decidable*90/100 || verdicts[spec.Valid] < 200 || verdicts[spec.Invalid] < 200 {
		t.Fail()
	}
}

func show(logs []testLog) (text string) {
	for _, log := range logs {
		for _, record := range log {
			text += fmt.Sprintf("%d %s; ", record.Time, record.Event)
		}
		text += "\n"
	}
	return text
}

// skewedClocks returns clocks that tick ten times for each event, and differ by at most the skew.
func skewedClocks(r *rand.Rand, skew int64) func(int, spec.Event) (int64, bool) {
	offsets := map[spec.Node]int64{"": skew}
	return func(i int, e spec.Event) (int64, bool) {
		if _, known := offsets[e.Node]; !known {
			offsets[e.Node] = r.Int64N(skew + 1)
		}
		return int64(10*i) + offsets[e.Node], true
	}
}

func TestMergeOfEachVariant(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 0))
	for _, variant := range eventtest.Variants() {
		for _, skew := range []int64{0, 50, 3000} {
			logs := split(variant.Run(r, 40, eventtest.NoFault), skewedClocks(r, skew))
			got := newMerger(logsOf(logs), Options{Skew: time.Duration(skew)}).judge(t.Context(), 1<<14)
			if got.Verdict != spec.Valid {
				t.Errorf("%s, skew %d: %s %s %v", variant.Name, skew, rulesOf(got), got.Reason, got.Doubts)
			}
		}
		for _, fault := range variant.Faults() {
			events := variant.Run(r, 5, fault)
			if got, want := judge(t.Context(), split(events, tenApart), Options{}), spec.Check(events).Verdict(); got.Verdict != want {
				t.Errorf("%s, %s: %v, but %v in one file", variant.Name, fault, got.Verdict, want)
			}
		}
	}
}

func TestWithoutASkewOnlyViolationsOnOneClockCount(t *testing.T) {
	for events, want := range map[string]string{
		"tc begin t K; tc decide t commit; tc recover; K vote t yes":                                                     "a skew of 20ns clears it",
		"tc begin t K S; K vote t yes; tc decide t commit":                                                               "validity",
		"K grant t x X;" + done + "K release t; S finish t abort":                                                        "stability agreement",
		"tc begin t S; S begin t K; K vote t yes; S vote t yes; tc decide t commit; S finish t commit; K finish t abort": "agreement",
		decided + "K finish t commit; end":                                                                               "termination",
	} {
		got := judge(t.Context(), split(eventtest.History(events), tenApart), Options{SkewUnknown: true})
		if !strings.Contains(rulesOf(got)+got.Reason, want) || got.Verdict == spec.Valid || (got.Verdict == spec.Invalid) == strings.Contains(want, "skew") {
			t.Errorf("%s: %s %s, want %s", events, rulesOf(got), got.Reason, want)
		}
	}
}
