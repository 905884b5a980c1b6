package bank

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/linearize/internal/search"
)

// planner aims at the nearest read that could come next. Transfers add up the same
// in any order, so every way to that read is a set of transfers that sums to the
// difference. If there is no such set, even ignoring overdrafts, the state is hopeless.
type planner struct {
	ops      []search.Op[Op]
	lastRead int32

	view     *search.View
	accounts []account
	choices  []choice
	branches []branch
	steps    []int32 // of all the plans so far
}

type account struct {
	lacks   int64 // what must still come in, or if negative go out
	in, out int64 // the most that the choices which are not rationed could bring and take
}

// choice is a transfer that may come before the goal, or several equal Spare ones.
type choice struct {
	amount   int64
	from, to int16
	op       int32
	spares   []int32
	left     int
	rationed bool // it counts against the view's Older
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

func (p *planner) plan(state State, view *search.View) (search.Plan, search.Outlook) {
	p.view = view
	if state.Certainty != Exact {
		return search.Plan{}, search.Unguided
	}
	goal := p.nearestRead(state.Balances)
	if goal < 0 {
		return search.Plan{}, search.Unguided
	}
	p.gather(state.Balances, goal)
	if cap(p.steps)-len(p.steps) < 16 {
		p.steps = make([]int32, 0, min(2*cap(p.steps)+32, 4096))
	}
	start := len(p.steps)
	switch {
	case p.solve(view.Older):
		return search.Plan{Goal: goal, Steps: p.steps[start:]}, search.Planned
	case view.Complete():
		return search.Plan{}, search.Hopeless
	default:
		return search.Plan{}, search.Harder
	}
}

func (p *planner) nearestRead(balances Balances) int32 {
	nearest, least := int32(-1), int64(math.MaxInt64)
	horizon := int32(math.MaxInt32)
	for op := range p.view.Ahead() {
		span, read := p.view.Spans[op], &p.ops[op].Value
		if span.Call > horizon || op > p.lastRead && span.Call > p.view.At {
			break
		}
		if !read.Read || len(read.Seen) != len(balances) {
			continue
		}
		horizon = min(horizon, span.Return)
		var distance int64
		for account := range balances.Len() {
			distance += abs(read.Seen.At(account) - balances.At(account))
		}
		if distance < least {
			nearest, least = op, distance
		}
	}
	return nearest
}

// gather applies the transfers that must come before the goal, and lists those that may.
func (p *planner) gather(balances Balances, goal int32) {
	p.accounts, p.choices = p.accounts[:0], p.choices[:0]
	for i := range balances.Len() {
		p.accounts = append(p.accounts, account{lacks: p.ops[goal].Value.Seen.At(i) - balances.At(i)})
	}
	read := p.view.Spans[goal]
	for op := range p.view.Ahead() {
		span, t := p.view.Spans[op], &p.ops[op].Value
		if span.Call > read.Return {
			break
		}
		c := choice{amount: t.Amount, from: t.From, to: t.To, op: op, left: 1}
		switch {
		case t.Read || t.From == t.To || t.Amount == 0:
		case span.Return < read.Call && p.ops[op].Need == search.Required:
			p.apply(&c, 1)
		default:
			p.offer(&c, 1)
			p.choices = append(p.choices, c)
		}
	}
	if !p.view.Spares {
		return
	}
	for equal, recent := range p.view.Unused(read.Return) {
		if t := &p.ops[equal[0]].Value; t.From != t.To && t.Amount != 0 {
			c := choice{amount: t.Amount, from: t.From, to: t.To, op: equal[len(equal)-1], spares: equal, left: len(equal)}
			c.rationed = !recent && p.view.Older != search.Unlimited
			p.offer(&c, c.left)
			p.choices = append(p.choices, c)
		}
	}
}

func (p *planner) apply(c *choice, times int64) {
	p.accounts[c.from].lacks += times * c.amount
	p.accounts[c.to].lacks -= times * c.amount
}

func (p *planner) offer(c *choice, times int) {
	if !c.rationed {
		p.accounts[c.from].out += int64(times) * c.amount
		p.accounts[c.to].in += int64(times) * c.amount
	}
}

// solve finds choices that settle every account, with at most so many rationed ones. Some
// choice must go the right way for the account that it picks, so it tries each in turn.
func (p *planner) solve(ration int) bool {
	picked, needed := p.hardestAccount()
	if picked < 0 {
		return true
	}
	if needed > ration || needed > 0 && p.view.Older == search.Unlimited {
		return false
	}
	if p.view.Work--; p.view.Work < 0 {
		return false
	}
	first := len(p.branches)
	p.listBranches(picked, ration > 0)
	last, solved := first, false
	for ; last < len(p.branches) && !solved && p.view.Work >= 0; last++ {
		c := &p.choices[p.branches[last].choice]
		op, cost := c.op, 0
		if c.spares != nil {
			op = c.spares[len(c.spares)-c.left]
		}
		if c.rationed {
			cost = 1
		}
		c.left--
		p.offer(c, -1)
		p.apply(c, 1)
		if solved = p.solve(ration - cost); solved {
			p.steps = append(p.steps, op)
		}
		p.apply(c, -1)
		p.offer(c, -c.left)
		c.left = 0 // every set that holds it has now been tried
	}
	for _, b := range p.branches[first:last] {
		p.choices[b.choice].left = b.left
		p.offer(&p.choices[b.choice], b.left)
	}
	p.branches = p.branches[:first]
	return solved
}

// hardestAccount returns the unsettled account with the least room to spare, or -1,
// and a lower bound on the number of rationed choices that a solution needs.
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
func (p *planner) listBranches(picked int, withRationed bool) {
	first, incoming := len(p.branches), p.accounts[picked].lacks > 0
	for i := range p.choices {
		c := &p.choices[i]
		if (incoming && int(c.to) == picked || !incoming && int(c.from) == picked) && c.left > 0 && (withRationed || !c.rationed) {
			from, to := p.accounts[c.from].lacks, p.accounts[c.to].lacks
			p.branches = append(p.branches, branch{i, c.left, abs(from+c.amount) + abs(to-c.amount) - abs(from) - abs(to)})
		}
	}
	slices.SortFunc(p.branches[first:], func(a, b branch) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(p.choices[a.choice].op, p.choices[b.choice].op))
	})
}

func abs(n int64) int64 { return max(n, -n) }
