package locking

import (
	"github.com/lockstep/lockstep/model/value"
	"github.com/lockstep/lockstep/ref/central"
	"github.com/lockstep/lockstep/ref/locking"
	"github.com/lockstep/lockstep/spec"
)

// NodeNumber shows a home or a site as the specs name it.
func NodeNumber(node spec.Node) value.Value { return value.Int(number(node)) }

// TxnValue shows an attempt of a transaction.
func TxnValue(txn locking.Txn) value.Value {
	return value.Record(Fields{"t": value.Int(txn.Age), "epoch": value.Int(txn.Epoch), "try": value.Int(attemptOf(txn).try)})
}

// RequestValue shows a request for a lock.
func RequestValue(r locking.Request) value.Value {
	return value.Record(Fields{"txn": TxnValue(r.Txn), "n": value.Int(r.Number)})
}

// EdgeValue shows an edge of the wait-for graph.
func EdgeValue(e locking.Edge) value.Value {
	return value.Record(Fields{"waiter": RequestValue(e.Waiter), "blocker": RequestValue(e.Blocker)})
}

// StampValue shows the stamp of a report or a check.
func StampValue(s central.Stamp) value.Value {
	return value.Tuple(value.Int(s.Epoch), value.Int(s.Number))
}

func (s *lockingModel) messageValue(e envelope) value.Value {
	kind, message := s.messageFields(e)
	message["type"] = value.String(kind)
	return value.Record(message)
}

func (s *lockingModel) messageFields(e envelope) (kind string, message Fields) {
	switch m := e.Message.(type) {
	case locking.Acquire:
		return "acquire", Fields{"request": RequestValue(m.Request), "epoch": value.Int(m.Epoch)}
	case locking.Cancel:
		return "cancel", Fields{"request": RequestValue(m.Request), "epoch": value.Int(m.Epoch)}
	case locking.Granted:
		return "granted", Fields{"request": RequestValue(m.Request)}
	case locking.Cancelled:
		return "cancelled", Fields{"request": RequestValue(m.Request)}
	case locking.Restarted:
		return "restarted", Fields{"site": NodeNumber(e.From), "home": NodeNumber(e.To), "epoch": value.Int(m.Epoch)}
	case locking.Release:
		return "release", Fields{"txn": TxnValue(m.Txn), "site": NodeNumber(e.To)}
	case locking.Purge:
		return "purge", Fields{"home": NodeNumber(e.From), "site": NodeNumber(e.To), "epoch": value.Int(m.Epoch)}
	}
	return s.detector.FieldsOf(e.From, e.To, e.Message)
}
