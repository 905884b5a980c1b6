package linearize

import (
	"github.com/lockstep/lockstep/internal/format/jepsen"
	"github.com/lockstep/lockstep/linearize/internal/registers"
	"github.com/lockstep/lockstep/linearize/internal/search"
)

type registerOps = []search.Op[registerOp]

// registerHeuristic orders chains if no value is written twice, and uses local search otherwise.
func registerHeuristic(init jepsen.Token) func(registerOps, *search.Guard) search.Heuristic {
	return func(ops registerOps, guard *search.Guard) search.Heuristic {
		writers := map[jepsen.Token]int32{init: none}
		for i := range ops {
			if ops[i].Effect == Reads {
				continue
			}
			if _, repeated := writers[ops[i].Value.value]; repeated {
				return registers.Heuristic(ops, registerOp.summary, []uint32{uint32(init)}, guard)
			}
			writers[ops[i].Value.value] = int32(i)
		}
		return always(chainRegister(ops, init, writers))
	}
}

// chainRegister follows each value that an operation found back to the write that it came from.
func chainRegister(ops registerOps, init jepsen.Token, writers map[jepsen.Token]int32) search.Guess {
	// These are by the value that the step leaves, and by the value that the cas replaces.
	steps, replacedBy := map[jepsen.Token]*chainStep{}, map[jepsen.Token]int32{}
	for i := range ops {
		if ops[i].Need != search.Required {
			continue
		}
		for value := ops[i].Value.value; steps[value] == nil; {
			writer, written := writers[value]
			if !written {
				return suspect(int32(i))
			}
			if steps[value] = (&chainStep{update: writer, shownBy: int32(i)}); writer == none || ops[writer].Effect == Overwrites {
				break
			}
			value = ops[writer].Value.expect
			if rival, taken := replacedBy[value]; taken {
				return suspect(steps[ops[rival].Value.value].shownBy, int32(i))
			}
			replacedBy[value] = writer
		}
		if step := steps[ops[i].Value.value]; ops[i].Effect == Reads {
			step.reads = append(step.reads, int32(i))
		}
	}
	chainFrom := func(value jepsen.Token) *chain {
		c := &chain{}
		for steps[value] != nil {
			c.steps = append(c.steps, *steps[value])
			next, replaced := replacedBy[value]
			if !replaced {
				break
			}
			value = ops[next].Value.value
		}
		return c
	}
	chains := []*chain{chainFrom(init)}
	for i := range ops {
		if value := ops[i].Value.value; ops[i].Effect == Overwrites && steps[value] != nil {
			chains = append(chains, chainFrom(value))
		}
	}
	return orderChains(ops, chains)
}
