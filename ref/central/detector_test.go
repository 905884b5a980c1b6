package central_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/internal/transcript"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func txn(age int) locking.Txn {
	return locking.Txn{Name: spec.Txn(fmt.Sprint("t", age)), Age: locking.Age(age), Home: "home"}
}

// report is a site's first, of edges from a waiter's age to a holder's.
func report(site spec.Node, edges ...[2]int) central.Report {
	r := central.Report{Stamp: central.Stamp{Number: 1}}
	for _, edge := range edges {
		r.Edges = append(r.Edges, locking.Edge{
			Waiter:  locking.Request{Txn: txn(edge[0]), Number: 2, Site: site},
			Blocker: locking.Request{Txn: txn(edge[1]), Number: 1, Site: site},
		})
	}
	return r
}

func confirm(detector *central.Detector, check central.Stamp, out locking.Effects, parts ...int) {
	for _, part := range parts {
		detector.Receive("", central.Confirmed{Check: check, Part: part}, out)
	}
}

func ExampleDetector() {
	detector, out := central.NewDetector("detector"), &transcript.Transcript{}
	detector.Receive("A", report("A", [2]int{2, 1}), out)
	detector.Receive("B", report("B", [2]int{1, 2}), out)
	confirm(detector, central.Stamp{Number: 1}, out, 0, 1, 2, 3)
	fmt.Println(strings.Join(out.Lines, "\n"))
	// Output:
	// to A: CONFIRM 0.1/0 t2#2->t1#1
	// to home: CONFIRM 0.1/1 t2#2
	// to B: CONFIRM 0.1/2 t1#2->t2#1
	// to home: CONFIRM 0.1/3 t1#2
	// to home: KILL t2#2
}

func TestOnlyEveryPartOfThisVeryCheckKills(t *testing.T) {
	detector, out := central.NewDetector("detector"), &transcript.Transcript{}
	detector.Recover(make([]locking.Started, 1), out)
	detector.Receive("A", report("A", [2]int{2, 1}, [2]int{1, 2}), out)
	out.Lines = nil
	beforeTheCrash, check := central.Stamp{Number: 1}, central.Stamp{Epoch: 1, Number: 1}
	confirm(detector, beforeTheCrash, out, 0, 1, 2, 3)
	confirm(detector, check, out, 0, 1, 2, 2)
	out.Expect(t)
	confirm(detector, check, out, 3)
	out.Expect(t, "to home: KILL t2#2")
}

func TestAnOldReportDoesNotReplaceANew(t *testing.T) {
	detector, out := central.NewDetector("detector"), &transcript.Transcript{}
	detector.Receive("A", central.Report{Stamp: central.Stamp{Epoch: 1}}, out)
	detector.Receive("A", report("A", [2]int{2, 1}, [2]int{1, 2}), out)
	out.Expect(t)
}

// Over every graph of four, the victims must be just those that are on a cycle
// through older transactions that were spared.
func TestVictimsBreakEveryCycleAndNoneIsABystander(t *testing.T) {
	const size = 4
	var possible [][2]int
	for i := range size * size {
		if i/size != i%size {
			possible = append(possible, [2]int{i / size, i % size})
		}
	}
	for graph := range 1 << len(possible) {
		var edges [][2]int
		for i, edge := range possible {
			if graph>>i&1 == 1 {
				edges = append(edges, edge)
			}
		}
		out := &transcript.Transcript{}
		central.NewPlain("detector").Receive("A", report("A", edges...), out)
		var want []string
		var spared []int
		for age := range size {
			if leadsTo(edges, age, age, spared) {
				want = append(want, fmt.Sprint("to home: ABORT ", txn(age)))
			} else {
				spared = append(spared, age)
			}
		}
		out.Expect(t, want...)
	}
}

// leadsTo may loop for ever unless through is free of cycles.
func leadsTo(edges [][2]int, from, goal int, through []int) bool {
	return slices.ContainsFunc(edges, func(e [2]int) bool {
		return e[0] == from && (e[1] == goal || slices.Contains(through, e[1]) && leadsTo(edges, e[1], goal, through))
	})
}

func BenchmarkReportOfAChain(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		edges := make([][2]int, size)
		for holder := range edges {
			edges[holder] = [2]int{holder + 1, holder}
		}
		chain := report("A", edges...)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				central.NewDetector("detector").Receive("A", chain, &transcript.Transcript{})
			}
		})
	}
}
