package solve

// literal is twice a variable, plus 1 if the variable's second chain comes first.
type literal int32

const (
	noLiteral  literal = -1
	noVariable int32   = -1
)

func (l literal) not() literal    { return l ^ 1 }
func (l literal) variable() int32 { return int32(l >> 1) }

// clause says that at least one of its literals holds. The first two are watched.
type clause struct {
	literals []literal
	proof    *proof
}

// proof is a closed walk in the graph, or else the premises that a clause follows from.
type proof struct {
	walk     []arc
	premises []*proof
}

// walks returns the walks that a proof rests on.
func (p *proof) walks() (walks [][]arc) {
	seen := map[*proof]bool{p: true}
	for queue := []*proof{p}; len(queue) > 0; queue = queue[1:] {
		if queue[0].walk != nil {
			walks = append(walks, queue[0].walk)
		}
		for _, premise := range queue[0].premises {
			if !seen[premise] {
				seen[premise], queue = true, append(queue, premise)
			}
		}
	}
	return walks
}

type variable struct {
	chains [2]int32
	// value is the literal that holds, or noLiteral.
	value literal
	level int
	// reason is the clause that forced the value, and fact is its proof at level 0.
	reason *clause
	fact   *proof
	seen   bool
}

// decision records the sizes of the trail and of the stack of assumed edges before it.
type decision struct{ trail, edges int }

type clauses struct {
	variables  []variable
	variableOf map[[2]int32]int32
	// watching holds, by literal, the clauses to visit when it becomes false.
	watching  [][]*clause
	trail     []literal
	applied   int // how much of the trail has been propagated
	decisions []decision
}

// literal returns the literal which says that one chain comes before another.
func (c *clauses) literal(earlier, later int32) literal {
	if earlier > later {
		return c.literal(later, earlier).not()
	}
	pair := [2]int32{earlier, later}
	v, known := c.variableOf[pair]
	if !known {
		v = int32(len(c.variables))
		c.variableOf[pair], c.variables = v, append(c.variables, variable{chains: pair, value: noLiteral})
		c.watching = append(c.watching, nil, nil)
	}
	return literal(2 * v)
}

func (c *clauses) pair(l literal) (earlier, later int32) {
	chains := c.variables[l.variable()].chains
	return chains[l&1], chains[1-l&1]
}

func (c *clauses) holds(l literal) bool { return c.variables[l.variable()].value == l }

func (s *Solver) decide(l literal) {
	s.decisions = append(s.decisions, decision{len(s.trail), len(s.assumed)})
	s.assign(l, nil)
}

func (c *clauses) assign(l literal, reason *clause) {
	v := &c.variables[l.variable()]
	v.value, v.level, v.reason = l, len(c.decisions), reason
	if v.level == 0 {
		v.fact = c.withFacts(reason, l.variable())
	}
	c.trail = append(c.trail, l)
}

// withFacts returns the proof of a clause whose literals, but for one variable's, are false at level 0.
func (c *clauses) withFacts(of *clause, except int32) *proof {
	p := &proof{premises: []*proof{of.proof}}
	for _, l := range of.literals {
		if l.variable() != except {
			p.premises = append(p.premises, c.variables[l.variable()].fact)
		}
	}
	return p
}

// propagate draws the consequences of the trail, and returns a clause that they break, or nil.
func (s *Solver) propagate() *clause {
	for ; s.applied < len(s.trail); s.applied++ {
		l := s.trail[s.applied]
		if conflict := s.visitWatchers(l.not()); conflict != nil {
			return conflict
		}
		if conflict := s.assume(l); conflict != nil {
			return conflict
		}
	}
	return nil
}

func (s *Solver) visitWatchers(falsified literal) (conflict *clause) {
	watchers := s.watching[falsified]
	s.work += 4 * len(watchers)
	kept := watchers[:0]
	for _, c := range watchers {
		if c.literals[0] == falsified {
			c.literals[0], c.literals[1] = c.literals[1], falsified
		}
		other := c.literals[0]
		switch {
		case conflict != nil || s.holds(other):
		case s.rewatch(c):
			continue
		case s.holds(other.not()):
			conflict = c
		default:
			s.assign(other, c)
		}
		kept = append(kept, c)
	}
	s.watching[falsified] = kept
	return conflict
}

// rewatch replaces a clause's second literal by one that is not false, if it has one.
func (c *clauses) rewatch(of *clause) bool {
	for i := 2; i < len(of.literals); i++ {
		if l := of.literals[i]; !c.holds(l.not()) {
			of.literals[1], of.literals[i] = l, of.literals[1]
			c.watching[l] = append(c.watching[l], of)
			return true
		}
	}
	return false
}

// learn resolves a conflict back to its first unique implication point, jumps back
// to where the resulting clause forces a literal, and assigns it.
func (s *Solver) learn(conflict *clause) {
	learned := &clause{literals: []literal{noLiteral}, proof: &proof{}}
	var seen []*variable
	open, next := 0, len(s.trail) // open counts this level's literals that are yet to be resolved
	for {
		learned.proof.premises = append(learned.proof.premises, conflict.proof)
		for _, l := range conflict.literals {
			v := &s.variables[l.variable()]
			if v.seen {
				continue
			}
			v.seen, seen = true, append(seen, v)
			switch v.level {
			case 0:
				learned.proof.premises = append(learned.proof.premises, v.fact)
			case len(s.decisions):
				open++
			default:
				learned.literals = append(learned.literals, l)
			}
		}
		for next--; !s.variables[s.trail[next].variable()].seen; {
			next--
		}
		if open--; open == 0 {
			break
		}
		conflict = s.variables[s.trail[next].variable()].reason
	}
	learned.literals[0] = s.trail[next].not()
	for _, v := range seen {
		v.seen = false
	}
	s.work += 16 * len(seen)

	level := 0
	for i := 1; i < len(learned.literals); i++ {
		if l := learned.literals[i]; s.variables[l.variable()].level > level {
			level = s.variables[l.variable()].level
			learned.literals[1], learned.literals[i] = l, learned.literals[1]
		}
	}
	if len(learned.literals) > 1 {
		for _, l := range learned.literals[:2] {
			s.watching[l] = append(s.watching[l], learned)
		}
	}
	s.backtrack(level)
	s.assign(learned.literals[0], learned)
}

func (s *Solver) backtrack(level int) {
	before := s.decisions[level]
	for _, l := range s.trail[before.trail:] {
		s.variables[l.variable()].value = noLiteral
	}
	s.trail, s.applied, s.decisions = s.trail[:before.trail], before.trail, s.decisions[:level]
	s.unlink(before.edges)
}

// forget drops every assumption and clause. The order stays as it is.
func (s *Solver) forget() {
	s.unlink(0)
	s.clauses = clauses{variableOf: map[[2]int32]int32{}}
}
