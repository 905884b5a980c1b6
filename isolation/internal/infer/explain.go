package infer

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/isolation/internal/depend"
	"github.com/lockstep/lockstep/isolation/internal/history"
)

// shownCases is the most cycles of a proof by cases that are explained.
const shownCases = 8

// Explain returns a finding for each cycle of the graph that was built from dependencies.
func (a *Analysis) Explain(cycles []depend.Cycle, dependencies iter.Seq[depend.Dependency]) []Finding {
	a.findOps(cycles, dependencies)
	findings := make([]Finding, len(cycles))
	for i, cycle := range cycles {
		f := &findings[i]
		f.Anomaly = cycle.Anomaly()
		f.Rule.Name, f.Cycles = f.Anomaly.String(), [][]Reason{a.reasons(f, cycle)}
		f.Message = a.summary(f, cycle)
	}
	return findings
}

// ExplainCases returns a finding for cycles, one of which is closed by each order of the unplaced writes.
// The mildest of them names it, since the history may have only that one.
func (a *Analysis) ExplainCases(cycles []depend.Cycle) Finding {
	var anomaly depend.Anomaly
	for _, cycle := range cycles {
		anomaly = depend.Anomaly{Class: max(anomaly.Class, cycle.Anomaly().Class), Precedence: max(anomaly.Precedence, cycle.Anomaly().Precedence)}
	}
	slices.SortStableFunc(cycles, func(x, y depend.Cycle) int { return severity(y) - severity(x) })
	f := Finding{Rule: Rule{Name: anomaly.String()}, Anomaly: anomaly, MoreCycles: max(0, len(cycles)-shownCases)}
	shown := cycles[:len(cycles)-f.MoreCycles]
	a.findOps(shown, a.Dependencies)
	for _, cycle := range shown {
		f.Cycles = append(f.Cycles, a.reasons(&f, cycle))
	}
	f.Message = fmt.Sprintf("the reads do not show the order of some %ss, but every order closes one of %d cycles. In the first, %s",
		a.WriteNoun(), len(cycles), a.summary(&f, cycles[0]))
	return f
}

// severity is higher for a milder cycle.
func severity(c depend.Cycle) int { return 4*int(c.Anomaly().Class) + int(c.Anomaly().Precedence) }

// findOps gives each step the operations that cause it. The graph does not keep
// them, since very few are ever needed, so this goes through the dependencies again.
func (a *Analysis) findOps(cycles []depend.Cycle, dependencies iter.Seq[depend.Dependency]) {
	if len(cycles) == 0 {
		return
	}
	wanted, isEnd := map[depend.Dependency][]*depend.Step{}, make([]bool, len(a.Txns)+a.Keys())
	want := func(step *depend.Step, from, to int32, kind depend.Kind) {
		edge := depend.Dependency{From: from, To: to, Kind: kind}
		wanted[edge], isEnd[from], isEnd[to] = append(wanted[edge], step), true, true
	}
	for _, cycle := range cycles {
		for i := range cycle {
			if step := &cycle[i]; step.Hub != 0 {
				want(step, step.From, step.Hub, depend.RW)
				want(step, step.Hub, step.To, depend.Fanout)
			} else if !step.Assumed {
				want(step, step.From, step.To, step.Kind)
			}
		}
	}
	for d := range dependencies {
		if !isEnd[d.From] || !isEnd[d.To] {
			continue
		}
		edge := depend.Dependency{From: d.From, To: d.To, Kind: d.Kind}
		for _, step := range wanted[edge] {
			if d.FromOp != none {
				step.FromOp = d.FromOp
			}
			if d.ToOp != none {
				step.ToOp = d.ToOp
			}
		}
		delete(wanted, edge)
	}
}

func (a *Analysis) reasons(f *Finding, cycle depend.Cycle) []Reason {
	reasons := make([]Reason, len(cycle))
	for i, step := range cycle {
		reasons[i] = Reason{From: f.number(step.From), To: f.number(step.To), Kind: step.Kind, Assumed: step.Assumed}
		if step.Kind <= depend.RW {
			reasons[i].Key = a.KeyText(a.Ops[step.FromOp].Key)
		}
	}
	// The texts may name transactions that are not on the cycle, which are numbered last.
	for i, step := range cycle {
		reasons[i].Text = a.reason(f, step)
	}
	return reasons
}

func (a *Analysis) reason(f *Finding, step depend.Step) string {
	from, to := f.name(step.From), f.name(step.To)
	switch {
	case step.Kind == depend.Process:
		return fmt.Sprintf("process %d ran %s before %s", a.Txns[step.From].Process, from, to)
	case step.Kind == depend.Realtime:
		return fmt.Sprintf("%s finished before %s began", from, to)
	case step.Kind == depend.WR:
		return fmt.Sprintf("%s, which shows %s", a.who(f, step.ToOp), a.whose(f, step.FromOp))
	case step.Assumed && step.Kind == depend.WW:
		return fmt.Sprintf("if %s to %s came before %s", a.whose(f, step.FromOp), a.KeyOf(step.FromOp), a.whose(f, step.ToOp))
	case step.Assumed:
		return fmt.Sprintf("%s, and so missed %s if that came after %s", a.who(f, step.FromOp), a.whose(f, step.ToOp), a.whose(f, step.EarlierOp))
	case step.Kind == depend.WW && a.writes[a.writeOf[step.ToOp]].position == none && !a.disputed[a.Ops[step.ToOp].Key]:
		return fmt.Sprintf("%s to %s was read and %s never was, so it came later", a.whose(f, step.FromOp), a.KeyOf(step.FromOp), a.whose(f, step.ToOp))
	case step.Kind == depend.WW:
		return fmt.Sprintf("reads of %s have %s before %s", a.KeyOf(step.FromOp), a.whose(f, step.FromOp), a.whose(f, step.ToOp))
	case a.OfLists || a.Ops[step.FromOp].Value == a.Initial[a.Ops[step.FromOp].Key]:
		return fmt.Sprintf("%s, without %s", a.who(f, step.FromOp), a.whose(f, step.ToOp))
	default:
		return fmt.Sprintf("%s, which %s also read and then replaced with %s", a.who(f, step.FromOp), to, a.ValueOf(step.ToOp))
	}
}

// summary says in plain words what a cycle means.
func (a *Analysis) summary(f *Finding, cycle depend.Cycle) string {
	anomaly := cycle.Anomaly()
	if anomaly.Class == depend.GSingle {
		i := slices.IndexFunc(cycle, func(s depend.Step) bool { return s.Kind == depend.RW })
		missed, before := cycle[i], cycle[(i+len(cycle)-1)%len(cycle)]
		reader, write := f.name(missed.From), a.whose(f, missed.ToOp)+" to "+a.KeyOf(missed.ToOp)
		switch {
		case len(cycle) == 2 && before.Kind == depend.WR && a.Ops[before.ToOp].Key != a.Ops[missed.FromOp].Key:
			return fmt.Sprintf("%s saw only part of %s: it saw the %s to %s, but not the one to %s",
				reader, f.name(missed.To), a.WriteNoun(), a.KeyOf(before.ToOp), a.KeyOf(missed.FromOp))
		case anomaly.Precedence != history.Unordered && (before.Kind == depend.Process || before.Kind == depend.Realtime):
			return fmt.Sprintf("a stale read: %s missed %s, which took effect before %s began", reader, write, reader)
		default:
			return fmt.Sprintf("%s missed %s, yet must come after %s", reader, write, f.name(missed.To))
		}
	}
	return fmt.Sprintf([...]string{
		depend.G0:           "the writes of %d transactions are interleaved, so that none of them came first",
		depend.G1c:          "each of %d transactions follows the one before it in a circle, so one saw a write from its own future",
		depend.GNonadjacent: "%d transactions disagree on the order of commits, so no one sequence of snapshots explains them",
		depend.G2Item:       "each of %d transactions must precede the next, since some missed each other's writes (as in write skew)",
	}[anomaly.Class], len(cycle))
}

func (a *Analysis) explainFracture(s sighting) *Finding {
	writer, reader := a.writes[s.seen].txn, s.first.txn
	cycle := depend.Cycle{
		{From: writer, To: reader, Kind: depend.WR, FromOp: a.writes[s.seen].op, ToOp: s.first.op},
		{From: reader, To: writer, Kind: depend.RW, FromOp: s.second.op, ToOp: a.writes[s.missed].op},
	}
	f := &Finding{Rule: FracturedRead}
	f.Cycles = [][]Reason{a.reasons(f, cycle)}
	f.Message = a.summary(f, cycle)
	return f
}

// Explain returns the finding for a cycle of t's dependencies.
func (t *Atomicity) Explain(cycle depend.Cycle) *Finding {
	t.findOps([]depend.Cycle{cycle}, t.Dependencies)
	causes := map[depend.Dependency]sighting{}
	for _, s := range t.forced {
		causes[t.dependency(s)] = s
	}
	f := &Finding{Rule: FracturedRead}
	f.Cycles = [][]Reason{t.reasons(f, cycle)}
	for i, step := range cycle {
		s, forced := causes[step.Dependency]
		if !forced {
			continue
		}
		f.Cycles[0][i].Text = fmt.Sprintf("%s saw %s to %s, yet read %s from %s, so %s to it must be the older",
			f.name(s.first.txn), t.whose(f, t.writes[s.seen].op), t.KeyOf(s.first.op), t.whose(f, step.ToOp), t.KeyOf(step.ToOp), t.whose(f, step.FromOp))
		if f.Message == "" {
			f.Message = fmt.Sprintf("%s saw only part of %s, or else another read on this cycle did the like: no order of the writes lets each transaction be seen whole",
				f.name(s.first.txn), f.name(step.From))
		}
	}
	return f
}
