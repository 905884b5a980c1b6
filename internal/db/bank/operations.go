package bank

import (
	"encoding/json"
	"errors"

	"github.com/lockstep/lockstep/linearize"
	"github.com/lockstep/lockstep/spec"
)

// entry is a line of the clients' history, in Jepsen's JSON form.
type entry struct {
	Process int    `json:"process"`
	Type    string `json:"type"`
	F       string `json:"f"`
	Value   value  `json:"value"`
	// Attempt ties the operation to the protocol history and the log.
	Attempt spec.Txn `json:"attempt"`
}

// operations is the clients' history as the checker takes it. Its clock is the line number.
type operations struct {
	ops      []linearize.Op[linearize.BankOp]
	attempts []spec.Txn
	// open finds the operations that have been invoked and not completed.
	open      map[spec.Txn]int
	lines     int
	transfers int
}

const invoke = "invoke"

var statuses = map[string]linearize.Status{"ok": linearize.OK, "fail": linearize.Fail, "info": linearize.Info}

func newEntry(process int, kind string, attempt spec.Txn, op linearize.BankOp) entry {
	e := entry{Process: process, Type: kind, F: "transfer", Value: value(op), Attempt: attempt}
	if op.Read {
		e.F = "read"
	}
	return e
}

func (o *operations) note(e entry, accounts int) error {
	op := linearize.BankOp(e.Value)
	at, isOpen := o.open[e.Attempt]
	status, completes := statuses[e.Type]
	switch line := o.lines + 1; {
	case min(op.From, op.To) < 0 || max(op.From, op.To) >= accounts:
		return errors.New("no such account")
	case e.Type == invoke && !isOpen:
		if o.open == nil {
			o.open = map[spec.Txn]int{}
		}
		o.open[e.Attempt], o.attempts = len(o.ops), append(o.attempts, e.Attempt)
		o.ops = append(o.ops, linearize.Op[linearize.BankOp]{Process: e.Process, Call: int64(line), CallLine: line, Value: op})
	case completes && isOpen:
		delete(o.open, e.Attempt)
		done := &o.ops[at]
		done.Return, done.ReturnLine, done.Status, done.Value.Balances = int64(line), line, status, op.Balances
		if isCommittedTransfer(*done) {
			o.transfers++
		}
	default:
		return errors.New("neither a new invocation nor the end of an open one")
	}
	o.lines++
	return nil
}

func isCommittedTransfer(op linearize.Op[linearize.BankOp]) bool {
	return op.Status == linearize.OK && !op.Value.Read
}

// value is a transfer's arguments, or a read's balances by account, or null.
type value linearize.BankOp

type transferJSON struct {
	From   int   `json:"from"`
	To     int   `json:"to"`
	Amount int64 `json:"amount"`
}

func (v value) MarshalJSON() ([]byte, error) {
	if v.Read {
		return json.Marshal(v.Balances)
	}
	return json.Marshal(transferJSON{v.From, v.To, v.Amount})
}

func (v *value) UnmarshalJSON(text []byte) error {
	if v.Read = text[0] != '{'; v.Read {
		return json.Unmarshal(text, &v.Balances)
	}
	var transfer transferJSON
	err := json.Unmarshal(text, &transfer)
	v.From, v.To, v.Amount = transfer.From, transfer.To, transfer.Amount
	return err
}
