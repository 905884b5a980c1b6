package bank

import (
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/fuzz"
	"github.com/lockstep/lockstep/fuzz/workload"
	"github.com/lockstep/lockstep/ref/bank"
	"github.com/lockstep/lockstep/ref/twopc"
	"github.com/lockstep/lockstep/spec"
)

func TestTheBankHoldsAndItsRunsAreNotIdle(t *testing.T) {
	result, err := fuzz.Campaign{Seed: 1, Runs: 1000}.Run(t.Context(), System)
	if err != nil || result.Verdict != spec.Valid {
		t.Fatalf("%v, %v\n%v", result.Verdict, err, result.Failure)
	}
	for _, counter := range append(System.Counters, "history: deadlock", "fault: crash") {
		if result.Counters[counter] == 0 {
			t.Errorf("never reached: %s", counter)
		}
	}
}

// tamperingSite is a site that tampers with the messages that it gets.
type tamperingSite struct {
	orderSite
	tamper func(m *twopc.Message[bank.Work], out bank.Effects)
}

func (c tamperingSite) Receive(from spec.Node, message bank.Message, out bank.Effects) {
	if m, ok := message.(twopc.Message[bank.Work]); ok {
		m.Work.Entries = slices.Clone(m.Work.Entries)
		c.tamper(&m, out)
		message = m
	}
	c.orderSite.Receive(from, message, out)
}

func TestEachCheckOfTheBankCanFail(t *testing.T) {
	for rule, tamper := range map[spec.Rule]func(*twopc.Message[bank.Work], bank.Effects){
		workload.Conservation: func(m *twopc.Message[bank.Work], _ bank.Effects) {
			if m.Kind == twopc.Prepare {
				m.Work.Entries[0].Change = 1
			}
		},
		spec.Linearizability: func(m *twopc.Message[bank.Work], _ bank.Effects) {
			if m.Kind == twopc.Prepare {
				m.Work.Entries[0].Change *= 2
			}
		},
		PreparedVictim: func(m *twopc.Message[bank.Work], out bank.Effects) {
			out.Emit(spec.Event{Kind: spec.EventVictim, Txn: m.Txn})
		},
	} {
		l := &layout{sites: 2, opening: []int64{10, 10}, method: Probes, period: time.Second}
		l.clients = [][]operation{{{From: 0, To: 1, Amount: 3}}}
		report, err := fuzz.Saved{Brief: true}.Replay(fuzz.System[bank.Message, bank.Record, bank.Timer]{Setup: func(c *cluster) {
			l.build(c, func(site *bank.Site) bank.Node { return tamperingSite{orderSite{site}, tamper} })
		}})
		if err != nil || !slices.ContainsFunc(report.Violations, func(v spec.Violation) bool { return v.Rule == rule }) {
			t.Errorf("%s holds: %v, %v", rule, report.Violations, err)
		}
	}
}

func TestOnlyTimeoutsKillTheInnocent(t *testing.T) {
	workload := Workload{Sites: 8, Transfers: 160, Hot: true, Seed: 7, Period: 10 * time.Millisecond, Timeout: 50 * time.Millisecond}
	for _, method := range Methods {
		m, err := workload.Measure(t.Context(), method)
		if err != nil {
			t.Fatal(err)
		}
		timeouts := method == Timeouts
		if m.Commits != 160 || m.Victims == 0 || m.Resolve == 0 || (m.Innocent > 0) != timeouts || (m.Detection == 0) != timeouts {
			t.Errorf("%s: %+v", method, m)
		}
	}
}

func BenchmarkMeasureAHotLock(b *testing.B) {
	workload := Workload{Sites: 256, Transfers: 2560, Hot: true, Seed: 1, Period: 10 * time.Millisecond, Timeout: 100 * time.Millisecond}
	for _, method := range Methods {
		b.Run(string(method), func(b *testing.B) {
			for b.Loop() {
				if _, err := workload.Measure(b.Context(), method); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
