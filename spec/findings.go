package spec

import (
	"fmt"
	"slices"
)

// MaxPerRule bounds the violations listed for one rule. The rest are only counted.
const MaxPerRule = 100

// findings are what a Checker holds against a history.
type findings struct {
	violations []Violation
	// found counts the violations of each rule, listed or not.
	found [len(rules)]int
	// doubts are violations that the history neither shows nor rules out.
	doubts []Violation
	// doubtsAtEnd become doubts if the history has an end.
	doubtsAtEnd []Violation
}

// Violations lists the rules broken so far, in the order found: each at most
// once for a transaction, and at most MaxPerRule times in all.
func (c *Checker) Violations() []Violation { return c.violations }

// Doubts lists places where a rule may be broken, but the history can't show
// whether it is. Each message says what to log so that it can.
func (c *Checker) Doubts() []Violation {
	if c.IgnoreDoubts {
		return nil
	}
	doubts := slices.Clip(c.doubts)
	for _, n := range c.nodes.all {
		if len(n.unconfirmed) > 0 {
			o := n.unconfirmed[0]
			doubts = append(doubts, Violation{
				Rule: MutualExclusion, Lines: []int{o.held.line, n.crashed, o.got.line}, Txn: o.got.txn, Node: n.name,
				Message: o.describe(n) + `, unless the crash dropped that lock: log a "recover" that lists the prepared branches`,
			})
			slices.Sort(doubts[len(doubts)-1].Lines)
		}
	}
	return doubts
}

// breaks notes that t breaks a rule, and reports whether the violation is to be
// listed. Callers build the proof only then.
func (c *Checker) breaks(rule Rule, t *txn) bool {
	if t.mayBeRetry != 0 && excusedByRetry(rule) {
		c.doubtReuse(rule, t)
		return false
	}
	i := rule.index()
	if t.broken&(1<<i) != 0 {
		return false
	}
	t.broken |= 1 << i
	c.counts.Violations++
	c.found[i]++
	return c.found[i] <= MaxPerRule || c.Trace != nil
}

// report lists a violation that the current line completes.
func (c *Checker) report(rule Rule, t *txn, n *node, lines []int, format string, args ...any) *Violation {
	c.violations = append(c.violations, c.newViolation(rule, t, n, lines, format, args...))
	return &c.violations[len(c.violations)-1]
}

// doubt lists a violation that the history neither shows nor rules out.
func (c *Checker) doubt(rule Rule, t *txn, n *node, lines []int, format string, args ...any) {
	if !c.IgnoreDoubts && len(c.doubts) < MaxPerRule {
		c.doubts = append(c.doubts, c.newViolation(rule, t, n, lines, format, args...))
	}
}

// newViolation adds the current line to the proof. A zero among the other lines
// stands for an event that the history does not have.
func (c *Checker) newViolation(rule Rule, t *txn, n *node, lines []int, format string, args ...any) Violation {
	lines = slices.DeleteFunc(append(lines, c.line), func(line int) bool { return line == 0 })
	slices.Sort(lines)
	v := Violation{Rule: rule, Lines: slices.Compact(lines), Message: fmt.Sprintf(format, args...), Txn: t.name}
	if n != nil {
		v.Node = n.name
	}
	return v
}

func (v Violation) restsOn(t *txn, line int) bool {
	return v.Txn == t.name && slices.Contains(v.Lines, line)
}

// withdraw takes back t's violations that rest on a line, because a later event
// has shown that the line means something else.
func (c *Checker) withdraw(t *txn, line int) {
	c.doubts = slices.DeleteFunc(c.doubts, func(v Violation) bool { return v.restsOn(t, line) })
	for i := len(c.violations) - 1; i >= 0 && slices.Max(c.violations[i].Lines) >= line; i-- {
		if v := c.violations[i]; v.restsOn(t, line) {
			t.broken &^= 1 << v.Rule.index()
			c.found[v.Rule.index()]--
			c.counts.Violations--
			c.violations = slices.Delete(c.violations, i, i+1)
		}
	}
}
