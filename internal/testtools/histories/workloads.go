package histories

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// opening returns the first state, as the EDN text of each register, key or account.
func (g *generator) opening() []string {
	first, special := map[string]string{"kv": "", "mutex": "free", "bank": strconv.Itoa(cmp.Or(g.Opening, 12))}[g.Workload]
	if !special {
		first = "nil"
	}
	return slices.Repeat([]string{first}, g.Size)
}

func (g *generator) request() *operation {
	switch key := g.IntN(g.Size); g.Workload {
	case "tuples":
		return tuple(key, g.register(key))
	case "kv":
		return g.text(key)
	case "multi-register":
		return g.transaction()
	case "mutex":
		return g.mutex()
	case "bank":
		return g.bank(key)
	default:
		return g.register(0)
	}
}

func (g *generator) number() string { return strconv.Itoa(g.IntN(g.Size)) }

func read(key int) *operation {
	return &operation{f: "read", value: "nil", reads: true, apply: func(state []string) (string, bool) { return state[key], true }}
}

func write(key int, value string) *operation {
	return &operation{f: "write", value: value, apply: func(state []string) (string, bool) {
		state[key] = value
		return value, true
	}}
}

func swap(key int, f, value, from, to string) *operation {
	return &operation{f: f, value: value, apply: func(state []string) (string, bool) {
		if state[key] != from {
			return value, false
		}
		state[key] = to
		return value, true
	}}
}

func (g *generator) register(key int) *operation {
	switch from, to := g.number(), g.number(); g.IntN(3) {
	case 0:
		return read(key)
	case 1:
		return write(key, to)
	default:
		return swap(key, "cas", "["+from+" "+to+"]", from, to)
	}
}

func tuple(key int, op *operation) *operation {
	apply := op.apply
	op.value = fmt.Sprintf("[%d %s]", key, op.value)
	op.apply = func(state []string) (string, bool) {
		value, ok := apply(state)
		return fmt.Sprintf("[%d %s]", key, value), ok
	}
	return op
}

func (g *generator) mutex() *operation {
	if g.IntN(2) == 0 {
		return swap(0, "acquire", "nil", "free", "held")
	}
	return swap(0, "release", "nil", "held", "free")
}

func (g *generator) text(key int) *operation {
	piece := fmt.Sprintf("x%d", g.IntN(1+g.Ops/4))
	return textOperation([]string{"get", "get", "append", "append", "put"}[g.IntN(5)], key, piece)
}

func textOperation(f string, key int, piece string) *operation {
	op := &operation{f: f, key: fmt.Sprintf(`:key "%d", `, key), value: strconv.Quote(piece)}
	if op.reads = op.f == "get"; op.reads {
		op.value = "nil"
	}
	op.apply = func(state []string) (string, bool) {
		switch op.f {
		case "get":
			return strconv.Quote(state[key]), true
		case "put":
			state[key] = piece
		default:
			state[key] += piece
		}
		return op.value, true
	}
	return op
}

func (g *generator) transaction() *operation {
	keys, written := make([]int, 1+g.IntN(3)), make([]string, 3)
	for i := range keys {
		if keys[i] = g.IntN(g.Size); g.IntN(2) == 0 {
			written[i] = g.number()
		}
	}
	return g.transactionOn(keys, written)
}

// transactionOn reads each key for which written has no value.
func (g *generator) transactionOn(keys []int, written []string) *operation {
	run := func(state []string) (string, bool) {
		var text strings.Builder
		for i, key := range keys {
			verb := "r"
			if written[i] != "" {
				verb, state[key] = "w", written[i]
			}
			fmt.Fprintf(&text, "[:%s %d %s]", verb, key, state[key])
		}
		return "[" + text.String() + "]", true
	}
	value, _ := run(g.opening())
	return &operation{f: "txn", value: value, reads: strings.Join(written, "") == "", apply: run}
}

func (g *generator) bank(from int) *operation {
	if g.IntN(2) == 0 {
		return &operation{f: "read", value: "nil", reads: true, apply: func(state []string) (string, bool) {
			parts := make([]string, len(state))
			for account, balance := range state {
				parts[account] = strconv.Itoa(account) + " " + balance
			}
			return "{" + strings.Join(parts, ", ") + "}", true
		}}
	}
	to, amount := (from+1+g.IntN(g.Size-1))%g.Size, 1+g.IntN(5)
	if g.Garble > 0 { // so that a short history comes to overdrafts, and to transfers that cancel out
		to, amount = g.IntN(g.Size), 4*g.IntN(4)
	}
	value := fmt.Sprintf("{:from %d, :to %d, :amount %d}", from, to, amount)
	return &operation{f: "transfer", value: value, apply: func(state []string) (string, bool) {
		held, _ := strconv.Atoi(state[from])
		if held < amount {
			return value, false
		}
		state[from] = strconv.Itoa(held - amount)
		held, _ = strconv.Atoi(state[to])
		state[to] = strconv.Itoa(held + amount)
		return value, true
	}}
}
