package isolation

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/lockstep/lockstep/isolation/internal/depend"
	"github.com/lockstep/lockstep/isolation/internal/history"
	"github.com/lockstep/lockstep/isolation/internal/infer"
	"github.com/lockstep/lockstep/isolation/internal/replay"
	"github.com/lockstep/lockstep/isolation/internal/solve"
	"github.com/lockstep/lockstep/spec"
)

// The search at a level that was not asked for gets this much work for each
// operation, and leastWork more. It is counted in steps, so verdicts do not vary.
const (
	workPerOp = 600
	leastWork = 2_000_000
)

// attempt is what is known of one level.
type attempt struct {
	verdict spec.Verdict
	order   history.Order // if valid
	doubt   string        // if undecided
	// solver is set if a search has refuted the level, or is unfinished. So is view.
	solver *solve.Solver
	view   *depend.View
}

// checker decides the levels of one history, sharing the work between them.
type checker struct {
	*infer.Analysis
	ctx      context.Context
	attempts [len(levels)]attempt

	graph  func() *depend.Graph
	chains func() []solve.Chain
	// committedOrder respects the ww and wr edges, unless they have a cycle.
	committedOrder func() (history.Order, bool)
	atomicity      func() (history.Order, *infer.Finding)
}

// judge takes the results of infer.Analyze.
func judge(ctx context.Context, analysis *infer.Analysis, err error, options Options) Result {
	result := Result{Level: options.Level}
	switch {
	case err != nil:
		result.Reason = context.Cause(ctx).Error()
	case int(options.Level) >= len(levels):
		result.Reason = fmt.Sprintf("unknown isolation level %v", options.Level)
	case len(analysis.Txns)+analysis.Keys() > depend.MaxNodes:
		result.Reason = fmt.Sprintf("the history has more than the limit of %d transactions and keys", depend.MaxNodes)
	case analysis.Ambiguity != "":
		result.Reason = ambiguityReason(analysis.Ambiguity)
	case !slices.Contains(analysis.Committed, true):
		result.Reason = "nothing to judge: no transaction is known to have committed"
	default:
		result = newChecker(ctx, analysis).check(options)
	}
	return result
}

func ambiguityReason(example string) string {
	return "written values are not unique, so a read can't be traced to its writer: " + example
}

func newChecker(ctx context.Context, analysis *infer.Analysis) *checker {
	c := &checker{Analysis: analysis, ctx: ctx, chains: sync.OnceValue(analysis.Chains)}
	c.graph = sync.OnceValue(func() *depend.Graph { return depend.NewGraph(c.History, c.Committed, c.Dependencies) })
	c.committedOrder = sync.OnceValues(func() (history.Order, bool) { return sortGraph(c.graph(), depend.G1c) })
	c.atomicity = sync.OnceValues(c.orderAtomically)
	return c
}

func sortGraph(g *depend.Graph, class depend.Class) (history.Order, bool) {
	view := g.View(depend.Anomaly{Class: class})
	events, acyclic := view.Sort()
	return view.Order(events), acyclic
}

// check starts with the strongest level: it settles all the others if it holds, and its
// order is the easiest to find. Next comes the level that was asked for, and then the rest.
func (c *checker) check(options Options) Result {
	// Repeatable read is settled along with serializable.
	target := options.Level
	if target == RepeatableRead {
		target = Serializable
	}
	asked := &c.attempts[target]
	// The cycles are sought while the weaker levels are decided.
	cycles := sync.OnceValue(func() []infer.Finding { return c.explainCycles(target) })
	startCycles := sync.OnceFunc(func() { go cycles() })
	sequence := []Level{StrictSerializable, target}
	if !options.Brief {
		sequence = append(sequence, Levels()...)
	}
	for i, level := range sequence {
		if level != RepeatableRead && slices.Index(sequence, level) == i {
			c.decide(level, leastWork+workPerOp*len(c.Ops))
		}
		if asked.verdict == spec.Invalid && !options.Brief {
			startCycles()
		}
	}
	if asked.solver != nil {
		c.decide(target, math.MaxInt)
	}
	result := Result{Level: options.Level, Verdict: asked.verdict, Reason: asked.doubt}
	switch {
	case asked.verdict == spec.Valid:
		result.Order = c.commits(asked.order)
	case asked.verdict == spec.Undecided && c.ctx.Err() != nil:
		result.Reason = context.Cause(c.ctx).Error() + c.progress(asked.solver)
	case asked.verdict == spec.Invalid && !options.Brief:
		for _, finding := range c.explain(target, cycles()) {
			result.Anomalies = append(result.Anomalies, newAnomaly(c.History, finding))
		}
		if len(result.Anomalies) == 0 && c.ctx.Err() != nil {
			result.Verdict, result.Reason = spec.Undecided, context.Cause(c.ctx).Error()
		}
	}
	if !options.Brief {
		for level := range c.attempts {
			result.verdicts = append(result.verdicts, c.attempts[level].verdict)
		}
		result.summarize()
	}
	return result
}

// decide works on a level, unless it is settled, and settles the levels that follow from the answer.
func (c *checker) decide(level Level, budget int) {
	a := &c.attempts[level]
	if a.verdict != spec.Undecided || c.ctx.Err() != nil {
		return
	}
	if c.Untimed && levels[level].precedence == history.Realtime {
		a.doubt = "the file has no invocations, so it does not say which transactions finished before others began: add them, or ask for a level without real time"
		return
	}
	order, found := c.findOrder(level.definition(), a, budget)
	if found && c.ctx.Err() == nil {
		if err := replay.Check(c.History, level.definition(), order); err != nil {
			*a = attempt{doubt: "no anomaly that this level forbids was found, but neither was an order that explains every read: " + err.Error()}
			return
		}
		*a = attempt{verdict: spec.Valid, order: order}
	}
	for _, other := range Levels() {
		follows := a.verdict == spec.Valid && level.Implies(other) || a.verdict == spec.Invalid && other.Implies(level)
		if follows && c.attempts[other].verdict == spec.Undecided {
			c.attempts[other] = attempt{verdict: a.verdict, order: a.order}
		}
	}
}

// findOrder returns an order to replay. If it proves that there is none, it sets a's verdict.
func (c *checker) findOrder(level history.Level, a *attempt, budget int) (order history.Order, found bool) {
	switch {
	case len(c.forbiddenFindings(level)) > 0:
	case level.Visibility == history.Uncommitted:
		if order, found = sortGraph(c.dirtyGraph(), depend.G0); !found && c.Retried() {
			a.doubt = ambiguityReason("a failed transaction wrote the same value as another")
			return order, false
		}
	case level.Visibility == history.Committed:
		order, found = c.committedOrder()
	case level.Visibility == history.Atomic:
		var fracture *infer.Finding
		order, fracture = c.atomicity()
		if _, acyclic := c.committedOrder(); acyclic && fracture == nil {
			return order, c.ctx.Err() == nil
		}
	default:
		var outcome solve.Outcome
		if order, outcome = c.search(level, a, budget); outcome != solve.Refuted {
			return order, outcome == solve.Ordered
		}
	}
	if !found {
		a.verdict = spec.Invalid
	}
	return order, found
}

// search looks for an order with snapshots, or a serial one.
func (c *checker) search(level history.Level, a *attempt, budget int) (history.Order, solve.Outcome) {
	if a.solver == nil {
		newView := c.graph().ClockedView
		if c.OfLists {
			// The reads order all but the last few appends to a key, so the search needs no guide.
			newView = c.graph().View
		}
		view := newView(depend.Mildest(level))
		events, acyclic := view.Sort()
		if !acyclic {
			return history.Order{}, solve.Refuted
		}
		// Appends that nobody read may run serially in any order.
		if c.OfLists && level.Visibility == history.Serial || len(c.chains()) == 0 {
			return view.Order(events), solve.Ordered
		}
		a.solver, a.view = solve.New(view, events, c.chains()), view
	}
	outcome := a.solver.Run(c.ctx, budget)
	if outcome != solve.Ordered {
		return history.Order{}, outcome
	}
	return a.view.Order(a.solver.Events()), outcome
}

// orderAtomically returns an order in which each transaction is seen whole or not at
// all, or else one that was seen in part. It returns neither if there is a G1c cycle.
func (c *checker) orderAtomically() (history.Order, *infer.Finding) {
	order, acyclic := c.committedOrder()
	if !acyclic {
		return order, nil
	}
	atomicity := c.Atomicity(c.ctx, order.Commits)
	if atomicity.Fractured != nil || !atomicity.Forces() {
		return order, atomicity.Fractured
	}
	g := depend.NewGraph(c.History, c.Committed, atomicity.Dependencies)
	if order, acyclic = sortGraph(g, depend.G1c); acyclic {
		return order, nil
	}
	cycles := g.Cycles(c.ctx, depend.Anomaly{Class: depend.G1c})
	if len(cycles) == 0 {
		return order, nil
	}
	return order, atomicity.Explain(slices.MinFunc(cycles, func(a, b depend.Cycle) int { return len(a) - len(b) }))
}

func (c *checker) dirtyGraph() *depend.Graph {
	return depend.NewGraph(c.History, c.Acknowledged(), c.DirtyDependencies())
}

func (c *checker) forbiddenFindings(level history.Level) []infer.Finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f infer.Finding) bool { return f.Rule.Weakest > level.Visibility })
}

func (c *checker) commits(order history.Order) []Commit {
	commits := make([]Commit, len(order.Commits))
	for i, txn := range order.Commits {
		commits[i] = Commit{Index: int(c.Txns[txn].Index), Snapshot: i}
		if order.Snapshots != nil {
			commits[i].Snapshot = int(order.Snapshots[i])
		}
	}
	return commits
}
