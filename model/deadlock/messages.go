package deadlock

import (
	"fmt"

	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/cmh"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

func each[T any](items []T, show func(T) value.Value) []value.Value {
	values := make([]value.Value, len(items))
	for i, item := range items {
		values[i] = show(item)
	}
	return values
}

func numberValue(node spec.Node) value.Value { return value.Int(number(node)) }

func txnValue(txn locking.Txn) value.Value {
	return value.Record(fields{"t": value.Int(txn.Age), "epoch": value.Int(txn.Epoch), "try": value.Int(attemptOf(txn).try)})
}

func requestValue(r locking.Request) value.Value {
	return value.Record(fields{"txn": txnValue(r.Txn), "n": value.Int(r.Number)})
}

func edgeValue(e locking.Edge) value.Value {
	return value.Record(fields{"waiter": requestValue(e.Waiter), "blocker": requestValue(e.Blocker)})
}

func stampValue(s central.Stamp) value.Value {
	return value.Tuple(value.Int(s.Epoch), value.Int(s.Number))
}

func messageValue(e envelope) value.Value {
	kind, message := messageFields(e)
	message["type"] = value.String(kind)
	return value.Record(message)
}

func messageFields(e envelope) (kind string, message fields) {
	switch m := e.Message.(type) {
	case locking.Acquire:
		return "acquire", fields{"request": requestValue(m.Request), "epoch": value.Int(m.Epoch)}
	case locking.Cancel:
		return "cancel", fields{"request": requestValue(m.Request), "epoch": value.Int(m.Epoch)}
	case locking.Granted:
		return "granted", fields{"request": requestValue(m.Request)}
	case locking.Cancelled:
		return "cancelled", fields{"request": requestValue(m.Request)}
	case locking.Restarted:
		return "restarted", fields{"site": numberValue(e.From), "home": numberValue(e.To), "epoch": value.Int(m.Epoch)}
	case locking.Release:
		return "release", fields{"txn": txnValue(m.Txn), "site": numberValue(e.To)}
	case locking.Purge:
		return "purge", fields{"home": numberValue(e.From), "site": numberValue(e.To), "epoch": value.Int(m.Epoch)}
	case cmh.Probe:
		return "probe", fields{"round": value.Int(m.Round), "path": value.Tuple(each(m.Path, requestValue)...)}
	case cmh.Validate:
		return "validate", fields{"at": value.Int(m.At + 1), "cycle": value.Tuple(each(m.Cycle, requestValue)...)}
	case cmh.PlainProbe:
		if m.ForSite() {
			return "chase", fields{"initiator": txnValue(m.Initiator), "sender": txnValue(m.Sender), "site": numberValue(e.To)}
		}
		return "probe", fields{
			"initiator": txnValue(m.Initiator), "sender": txnValue(m.Sender), "receiver": txnValue(m.Receiver), "site": numberValue(e.From),
		}
	case central.Report:
		return "report", fields{"site": numberValue(e.From), "stamp": stampValue(m.Stamp), "edges": value.Set(each(m.Edges, edgeValue)...)}
	case central.ConfirmEdge:
		return "confirm edge", fields{"check": stampValue(m.Check), "part": value.Int(m.Part), "edge": edgeValue(m.Edge)}
	case central.ConfirmWait:
		return "confirm wait", fields{"check": stampValue(m.Check), "part": value.Int(m.Part), "wait": requestValue(m.Wait)}
	case central.Confirmed:
		return "confirmed", fields{"check": stampValue(m.Check), "part": value.Int(m.Part)}
	case central.Kill:
		return "kill", fields{"wait": requestValue(m.Wait)}
	case central.Abort:
		return "abort", fields{"txn": txnValue(m.Txn)}
	}
	panic(fmt.Sprintf("deadlock: the specs have no %T", e.Message))
}
