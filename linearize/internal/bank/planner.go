package bank

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// planner aims at the nearest read that could come next. Transfers add up the same
// in any order, so every way to that read is a set of transfers that sums to the
// difference. If there is no such set, even ignoring overdrafts, the state is a dead end.
type planner struct {
	ops      []search.Op[Op]
	lastRead int32

	view     *search.View
	goals    []goal
	accounts []account
	choices  []choice
	branches []branch
	uncalled []int   // a choice, once for each of its equal transfers that is not yet offered
	steps    []int32 // of all the plans so far
}

type goal struct {
	read     int32
	distance int64 // from the present balances
}

func nearestFirst(a, b goal) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.read, b.read))
}

type account struct {
	lacks   int64 // what must still come in, or if negative go out
	in, out int64 // the most that the choices, apart from the older ones, could bring and take
}

// changeOfDistance is how much further from their goals a transfer leaves two accounts.
func changeOfDistance(from, to account, amount int64) int64 {
	return abs(from.lacks+amount) + abs(to.lacks-amount) - abs(from.lacks) - abs(to.lacks)
}

// choice is a transfer that may come before the goal, or several equal Indeterminate ones.
type choice struct {
	amount   int64
	from, to int16
	op       int32
	equal    []int32
	left     int
	older    bool // it was not called recently, and counts against the view's Older
}

type branch struct {
	choice, left int
	rank         int64
}

func newPlanner(ops []search.Op[Op]) search.Planner[State] {
	p := &planner{ops: ops, lastRead: int32(len(ops) - 1)}
	for p.lastRead >= 0 && !ops[p.lastRead].Value.Read {
		p.lastRead--
	}
	return p.plan
}

func (p *planner) plan(state State, view *search.View) (search.Plan, search.PlanResult) {
	p.view = view
	if state.Certainty != Exact {
		return search.Plan{}, search.NoGoal
	}
	oldest, deadline := p.listGoals(state.Balances)
	if len(p.goals) == 0 {
		return search.Plan{}, search.NoGoal
	}
	// Plans share blocks of memory, which are freed with the last plan in them.
	const usualPlan, largestBlock = 16, 4096
	if cap(p.steps)-len(p.steps) < usualPlan {
		p.steps = make([]int32, 0, min(2*(cap(p.steps)+usualPlan), largestBlock))
	}
	start := len(p.steps)
	for i, goal := range p.goals {
		if i > 0 && p.ops[goal.read].Value == p.ops[p.goals[i-1].read].Value {
			continue
		}
		p.steps = p.steps[:start]
		by, found := p.reach(state.Balances, goal.read)
		switch {
		case !found && view.Complete():
			return search.Plan{}, search.Impossible
		case !found:
			return search.Plan{}, search.NotFound
		case by > deadline:
			continue // another read must come first
		}
		plan := search.Plan{Goal: goal.read, By: by, Steps: p.steps[start:]}
		// A read that was passed over is otherwise noticed only when it returns, which may be much later.
		if oldest != goal.read && !view.MayUseIndeterminate && view.At-view.Spans[oldest].Call > longOpen {
			_, reachable := p.reach(state.Balances, oldest)
			plan.Doubtful = !reachable && view.Work >= 0
		}
		return plan, search.Planned
	}
	return search.Plan{}, search.NotFound
}

// longOpen is the number of events after which an open read is suspect.
const longOpen = 24

// listGoals lists the reads that could come next, nearest first. It returns the oldest
// of them, and the event at which the first returns: the next read comes before that.
func (p *planner) listGoals(balances Balances) (oldest, deadline int32) {
	p.goals, oldest, deadline = p.goals[:0], math.MaxInt32, math.MaxInt32
	for op, returns := range p.view.Ahead() {
		read := &p.ops[op].Value
		if returns && read.Read || op > p.lastRead && p.view.Spans[op].Call > p.view.At {
			break
		}
		if !read.Read || len(read.Seen) != len(balances) {
			continue
		}
		oldest, deadline = min(oldest, op), min(deadline, p.view.Spans[op].Return)
		p.goals = append(p.goals, goal{op, distance(balances, read.Seen)})
	}
	slices.SortFunc(p.goals, nearestFirst)
	return oldest, deadline
}

// reach tries the goal just before each return that it overlaps. By then it follows
// the transfers that have returned, and may follow those that are open.
func (p *planner) reach(balances Balances, goal int32) (by int32, found bool) {
	read := p.view.Spans[goal]
	p.accounts, p.choices, p.uncalled = p.accounts[:0], p.choices[:0], p.uncalled[:0]
	for i := range balances.Len() {
		p.accounts = append(p.accounts, account{lacks: p.ops[goal].Value.Seen.At(i) - balances.At(i)})
	}
	if p.view.MayUseIndeterminate {
		p.gatherIndeterminate(read.Return)
	}
	widened := true // there is a set of transfers that no earlier try allowed
	for op, returns := range p.view.Ahead() {
		span, required := p.view.Spans[op], p.ops[op].Need == search.Required
		if returns && span.Return > read.Call {
			if widened = p.admitCalled(span.Return) || widened; widened && p.solve(p.view.Older) {
				return span.Return, true
			}
			if widened = false; op == goal || p.view.Work < 0 {
				break
			}
		}
		switch c, moves := p.choiceOf(op); {
		case !moves:
		case required && span.Return < read.Call:
			if returns {
				p.apply(&c, 1)
			}
		case !returns:
			p.choices, widened = append(p.choices, c), true
			p.offer(&p.choices[len(p.choices)-1], 1)
		case required:
			p.force(op)
		}
	}
	return 0, false
}

func (p *planner) choiceOf(op int32) (c choice, moves bool) {
	t := &p.ops[op].Value
	return choice{amount: t.Amount, from: t.From, to: t.To, op: op}, !t.Read && t.From != t.To && t.Amount != 0
}

// force turns the choice of op into a fact.
func (p *planner) force(op int32) {
	for i := len(p.choices) - 1; ; i-- {
		if c := &p.choices[i]; c.op == op {
			p.offer(c, -1)
			p.apply(c, 1)
			return
		}
	}
}

func (p *planner) gatherIndeterminate(horizon int32) {
	for equal, recent := range p.view.Unused(horizon) {
		c, moves := p.choiceOf(equal[len(equal)-1])
		if !moves {
			continue
		}
		c.equal, c.older = equal, !recent && p.view.Older != search.Unlimited
		for len(c.equal) > 0 && p.view.Spans[c.equal[len(c.equal)-1]].Call > p.view.At {
			c.equal, p.uncalled = c.equal[:len(c.equal)-1], append(p.uncalled, len(p.choices))
		}
		p.offer(&c, len(c.equal))
		p.choices = append(p.choices, c)
	}
}

// admitCalled offers those that are called before the event at, and reports whether any is new.
func (p *planner) admitCalled(at int32) bool {
	before := len(p.uncalled)
	p.uncalled = slices.DeleteFunc(p.uncalled, func(i int) bool {
		c := &p.choices[i]
		more := c.equal[:len(c.equal)+1]
		called := p.view.Spans[more[len(c.equal)]].Call <= at
		if called {
			c.equal = more
			p.offer(c, 1)
		}
		return called
	})
	return len(p.uncalled) < before
}

func (p *planner) apply(c *choice, times int64) {
	p.accounts[c.from].lacks += times * c.amount
	p.accounts[c.to].lacks -= times * c.amount
}

func (p *planner) offer(c *choice, times int) {
	c.left += times
	if !c.older {
		p.accounts[c.from].out += int64(times) * c.amount
		p.accounts[c.to].in += int64(times) * c.amount
	}
}

// solve finds choices that settle every account, with at most so many older ones. Some
// choice must go the right way for the account that it picks, so it tries each in turn.
func (p *planner) solve(maxOlder int) bool {
	picked, needed := p.hardestAccount()
	if picked < 0 {
		return true
	}
	if needed > maxOlder || needed > 0 && p.view.Older == search.Unlimited {
		return false
	}
	if p.view.Work--; p.view.Work < 0 {
		return false
	}
	first := len(p.branches)
	p.listBranches(picked, maxOlder > 0)
	last, solved := first, false
	for ; last < len(p.branches) && !solved && p.view.Work >= 0; last++ {
		c := &p.choices[p.branches[last].choice]
		op, cost := c.op, 0
		if c.equal != nil {
			op = c.equal[len(c.equal)-c.left]
		}
		if c.older {
			cost = 1
		}
		p.offer(c, -1)
		p.apply(c, 1)
		if solved = p.solve(maxOlder - cost); solved {
			p.steps = append(p.steps, op)
		}
		p.apply(c, -1)
		p.offer(c, -c.left) // every set that holds it has now been tried
	}
	for _, b := range p.branches[first:last] {
		p.offer(&p.choices[b.choice], b.left)
	}
	p.branches = p.branches[:first]
	return solved
}

// hardestAccount returns the unsettled account with the least room to spare, or -1,
// and a lower bound on the number of older choices that a solution needs.
func (p *planner) hardestAccount() (picked, needed int) {
	picked = -1
	least := int64(math.MaxInt64)
	var short [2]int
	for i, a := range p.accounts {
		room, side := a.in-a.lacks, 0
		if a.lacks == 0 {
			continue
		} else if a.lacks < 0 {
			room, side = a.out+a.lacks, 1
		}
		if room < 0 {
			short[side]++
		}
		if room < least {
			picked, least = i, room
		}
	}
	return picked, max(short[0], short[1])
}

// listBranches appends the choices that go the right way for an account: those that
// settle the most first, and among them the earliest called.
func (p *planner) listBranches(picked int, withOlder bool) {
	first, incoming := len(p.branches), p.accounts[picked].lacks > 0
	for i := range p.choices {
		c := &p.choices[i]
		if (incoming && int(c.to) == picked || !incoming && int(c.from) == picked) && c.left > 0 && (withOlder || !c.older) {
			p.branches = append(p.branches, branch{i, c.left, changeOfDistance(p.accounts[c.from], p.accounts[c.to], c.amount)})
		}
	}
	slices.SortFunc(p.branches[first:], func(a, b branch) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(p.choices[a.choice].op, p.choices[b.choice].op))
	})
}

func abs(n int64) int64 { return max(n, -n) }
