package linearize

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
)

// WriteBank writes a history as Jepsen does, in EDN with a map a line. A process
// must not call again at the very time at which it returns.
func WriteBank(w io.Writer, history []Op[BankOp]) error {
	type event struct {
		time    int64
		returns int
		op      *Op[BankOp]
	}
	events := make([]event, 0, 2*len(history))
	for i := range history {
		op := &history[i]
		events = append(events, event{op.Call, 0, op})
		if op.Status != Info || op.Return >= op.Call {
			events = append(events, event{op.Return, 1, op})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.time, b.time), a.returns-b.returns) })

	out := bufio.NewWriter(w)
	for _, e := range events {
		kind, value := "invoke", e.op.Value
		if e.returns == 1 {
			kind = e.op.Status.String()
		}
		fmt.Fprintf(out, "{:process %d, :type :%s, :time %d, ", e.op.Process, kind, e.time)
		switch {
		case !value.Read:
			fmt.Fprintf(out, ":f :transfer, :value {:from %d, :to %d, :amount %d}}\n", value.From, value.To, value.Amount)
		case kind != "ok":
			fmt.Fprint(out, ":f :read, :value nil}\n")
		default:
			fmt.Fprint(out, ":f :read, :value {")
			for account, balance := range value.Balances {
				if account > 0 {
					fmt.Fprint(out, ", ")
				}
				fmt.Fprintf(out, "%d %d", account, balance)
			}
			fmt.Fprint(out, "}}\n")
		}
	}
	return out.Flush()
}
