package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/isolation/internal/history"
)

// build reads transactions that one process ran in turn, such as "wx1 wy1; rx1 fail".
// Each digit of a read is an element of a list, or the value of a register.
func build(text string, lists bool) *history.History {
	h := &history.History{
		OfLists: lists, KeyText: func(int32) string { return "" }, ValueText: func(history.Value) string { return "" },
	}
	h.AddKey(0)
	h.AddKey(0)
	for i, words := range strings.Split(text, ";") {
		txn := history.Txn{Call: int64(2 * i), Return: int64(2*i + 1), Status: history.OK}
		words, failed := strings.CutSuffix(words, " fail")
		if failed {
			txn.Status = history.Fail
		}
		h.AddTxn(txn)
		for word := range strings.FieldsSeq(words) {
			key, values := int32(word[1]-'x'), []history.Value{0}
			for _, digit := range word[2:] {
				values = append(values, history.Value(digit-'0'))
			}
			switch {
			case word[0] == 'w':
				h.AddWrite(key, values[1])
			case lists:
				history.AddListRead(h, key, values[1:])
			default:
				h.AddRegisterRead(key, values[len(values)-1])
			}
		}
	}
	return h
}

// The search only ever proposes good orders, so only this shows that a bad one would be refused.
func TestWrongOrdersAreRefused(t *testing.T) {
	for _, c := range []struct {
		history            string
		visibility         history.Visibility
		precedence         history.Precedence
		commits, snapshots []int32
		want               string
	}{
		{"wx1; rx1", history.Serial, history.Realtime, []int32{0, 1}, nil, "<nil>"},
		{"wx1; rx1", history.Serial, 0, []int32{1, 0}, nil, "does not allow"},
		{"wx1; rx", history.Serial, 0, []int32{0, 1}, nil, "does not allow"},
		{"wx1; rx", history.Serial, 0, []int32{1}, nil, "not in the order"},
		{"wx1; rx1", history.Serial, 0, []int32{0, 0, 1}, nil, "twice"},
		{"wx1 fail; rx1", history.Serial, 0, []int32{0, 1}, nil, "failed"},
		{"wx1 rx", history.Serial, 0, []int32{0}, nil, "does not allow"},
		{"wx1; rx", history.Serial, history.Session, []int32{1, 0}, nil, "of its process"},
		{"wx1; rx", history.Snapshot, 0, []int32{0, 1}, []int32{0, 0}, "<nil>"},
		{"wx1; rx", history.Snapshot, 0, []int32{0, 1}, nil, "lacks snapshots"},
		{"wx1; rx1", history.Snapshot, 0, []int32{1, 0}, []int32{2, 0}, "after it commits"},
		{"wx1; wx2", history.Snapshot, 0, []int32{0, 1}, []int32{0, 0}, "changed after its snapshot"},
		{"wx1 wy1; rx1 ry", history.Committed, 0, []int32{0, 1}, nil, "<nil>"},
		{"wx1 wy1; rx1 ry", history.Atomic, 0, []int32{0, 1}, nil, "sees part"},
		{"wx1; rx rx1", history.Atomic, 0, []int32{0, 1}, nil, "two versions"},
		{"wx1 rx", history.Atomic, 0, []int32{0}, nil, "does not allow"},
		{"wx1; rx1", history.Committed, 0, []int32{1, 0}, nil, "does not allow"},
		{"wx1 wx2; rx1", history.Committed, 0, []int32{0, 1}, nil, "does not allow"},
		{"wx1 fail; rx1", history.Committed, 0, []int32{1}, nil, "does not allow"},
		{"wx1 fail; rx1", history.Uncommitted, 0, []int32{1}, nil, "<nil>"},
		{"wx1; rx2", history.Uncommitted, 0, []int32{0, 1}, nil, "does not allow"},
	} {
		for _, lists := range []bool{false, true} {
			level := history.Level{Visibility: c.visibility, Precedence: c.precedence}
			if err := Check(build(c.history, lists), level, history.Order{Commits: c.commits, Snapshots: c.snapshots}); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%+v, lists %v: %v", c, lists, err)
			}
		}
	}
}

func TestAnOrderAgainstRealTimeIsRefused(t *testing.T) {
	h, order := build("wx1; rx", true), history.Order{Commits: []int32{1, 0}}
	h.Txns[1].Process = 1
	if err := Check(h, history.Level{Visibility: history.Serial, Precedence: history.Session}, order); err != nil {
		t.Error(err)
	}
	if err := Check(h, history.Level{Visibility: history.Serial, Precedence: history.Realtime}, order); err == nil {
		t.Error("a stale read was allowed")
	}
}
