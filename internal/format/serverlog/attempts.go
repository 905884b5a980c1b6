package serverlog

import (
	"cmp"
	"slices"
	"time"
)

// This file splits the branches of a name that was used more than once. All the
// branches of a commit are prepared at one moment, so their lifetimes overlap.

// first is the index of the branch's first step.
func (m member) first() int32 {
	if m.vote == noStep {
		return m.finish
	}
	return m.vote
}

// last is the index of the branch's last step, or noStep if it is still prepared.
func (m member) last() int32 {
	if m.finish == noStep && !m.server.isPrepared(m.branch) {
		return m.vote
	}
	return max(m.finish, m.trouble)
}

func (m member) committed() bool { return m.server.isCommitted(m.branch) }

// start and end are steps whose times bound the branch's life.
func (m member) start() step {
	first := m.server.steps[m.first()]
	if first.action == commit || first.action == rollback {
		first.earliest = longAgo // Its PREPARE came before the log starts.
	}
	return first
}

func (m member) end() step {
	if m.last() == noStep {
		return step{earliest: farFuture, latest: farFuture}
	}
	return m.server.steps[m.last()]
}

// lane is a branch's name on its server. One attempt has each lane at most once.
type lane struct {
	server *Server
	name   string
}

func (m member) lane() lane { return lane{m.server, m.name} }

// isReused reports whether a server has a name twice, or starts a branch after another has ended.
func isReused(members []member) bool {
	var names map[string]bool
	var firstEnd int32
	for i, m := range members {
		if i == 0 || members[i-1].server != m.server {
			names, firstEnd = nil, m.last()
			continue
		}
		if names == nil {
			names = map[string]bool{members[i-1].name: true}
		}
		if names[m.name] || firstEnd != noStep && firstEnd < m.first() {
			return true
		}
		if names[m.name] = true; firstEnd == noStep || m.last() != noStep && m.last() < firstEnd {
			firstEnd = m.last()
		}
	}
	return false
}

// isBefore reports whether time a is before b, whichever clock is ahead.
func isBefore(a, b int64, skew time.Duration) bool {
	return a < b && (a == longAgo || b == farFuture || b-a > int64(skew))
}

// splitAttempts returns attempts whose branches are in order of server. If it is
// not clear which branches belong together, those in question are kept apart.
func (o Options) splitAttempts(members []member) (attempts [][]member, certain bool) {
	certain = true
	for _, group := range overlapping(members, o.Skew) {
		paired, ok := o.pairByTurn(group)
		if !ok {
			paired = slices.Collect(slices.Chunk(group, 1))
			certain = certain && !slices.ContainsFunc(group, member.committed)
		}
		attempts = append(attempts, paired...)
	}
	// Neighbours with no lane in common could be one attempt, in which a commit came too early.
	for i := 1; i < len(attempts); i++ {
		both := slices.Concat(attempts[i-1], attempts[i])
		if slices.ContainsFunc(both, member.committed) && len(byLane(both)) == len(both) {
			certain = false
		}
	}
	return attempts, certain
}

// overlapping groups the branches whose lifetimes may overlap.
func overlapping(members []member, skew time.Duration) (groups [][]member) {
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.start().earliest, b.start().earliest) })
	end := int64(longAgo)
	for _, m := range members {
		if len(groups) == 0 || isBefore(end, m.start().earliest, skew) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], end = append(groups[len(groups)-1], m), max(end, m.end().latest)
	}
	return groups
}

// byLane returns the lanes in order of server, each with its branches in order.
func byLane(members []member) (lanes [][]member) {
	members = slices.Clone(members)
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.server.node, b.server.node), cmp.Compare(a.name, b.name), cmp.Compare(a.first(), b.first()))
	})
	for i, m := range members {
		if i == 0 || members[i-1].lane() != m.lane() {
			lanes = append(lanes, nil)
		}
		lanes[len(lanes)-1] = append(lanes[len(lanes)-1], m)
	}
	return lanes
}

// pairByTurn joins the first branch of each lane, then the second, and so on. It
// fails if that could make up a violation which another pairing would not have.
func (o Options) pairByTurn(group []member) (attempts [][]member, ok bool) {
	lanes := byLane(group)
	if slices.ContainsFunc(lanes, func(l []member) bool { return len(l) != len(lanes[0]) }) {
		return nil, false
	}
	for turn := range lanes[0] {
		var attempt []member
		// The branches may have been alive together, or certainly were.
		possibleStart, possibleEnd := int64(longAgo), int64(farFuture)
		certainStart, certainEnd := int64(longAgo), int64(farFuture)
		commits, aborts := false, false
		for _, l := range lanes {
			m := l[turn]
			attempt = append(attempt, m)
			possibleStart, possibleEnd = max(possibleStart, m.start().earliest), min(possibleEnd, m.end().latest)
			certainStart, certainEnd = max(certainStart, m.start().latest), min(certainEnd, m.end().earliest)
			commits, aborts = commits || m.committed(), aborts || !m.committed() && m.last() != noStep
		}
		apart, together := isBefore(possibleEnd, possibleStart, o.Skew), !o.SkewUnknown && isBefore(certainStart, certainEnd, o.Skew)
		if commits && (apart || aborts && !together) {
			return nil, false
		}
		attempts = append(attempts, attempt)
	}
	return attempts, true
}
