package history

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// A long list is written as its first and last few elements.
	listHead, listTail = 2, 6
	shownOps           = 12
)

// ListText writes a list as EDN, leaving out the middle of a long one.
func (h *History) ListText(list []Value) string {
	var words []string
	for i := 0; i < len(list); i++ {
		if i == listHead && len(list) > listHead+listTail+1 {
			words, i = append(words, "…"), len(list)-listTail
		}
		words = append(words, h.ValueText(list[i]))
	}
	return "[" + strings.Join(words, " ") + "]"
}

// ValueOf writes what an operation wrote or returned.
func (h *History) ValueOf(op int32) string {
	if h.OfLists && !h.Ops[op].Writes {
		return h.ListText(h.ListRead(h.Ops[op]))
	}
	return h.ValueText(h.Ops[op].Value)
}

// KeyOf writes the key of an operation, as in "key 3".
func (h *History) KeyOf(op int32) string { return "key " + h.KeyText(h.Ops[op].Key) }

// Did says what an operation did, as in "appended 4 to key 3".
func (h *History) Did(op int32) string {
	switch {
	case !h.Ops[op].Writes:
		return fmt.Sprintf("read %s from %s", h.ValueOf(op), h.KeyOf(op))
	case h.OfLists:
		return fmt.Sprintf("appended %s to %s", h.ValueOf(op), h.KeyOf(op))
	default:
		return fmt.Sprintf("wrote %s to %s", h.ValueOf(op), h.KeyOf(op))
	}
}

// WriteNoun is "append" or "write".
func (h *History) WriteNoun() string {
	if h.OfLists {
		return "append"
	}
	return "write"
}

// OpTexts writes the operations of txn as Elle does, leaving out the end of a long transaction.
func (h *History) OpTexts(txn int32) []string {
	var texts []string
	for op, end := h.Span(txn); op < end; op++ {
		if len(texts) == shownOps {
			return append(texts, fmt.Sprintf("… and %d more", end-op))
		}
		name := "r"
		if h.Ops[op].Writes && h.OfLists {
			name = "append"
		} else if h.Ops[op].Writes {
			name = "w"
		}
		texts = append(texts, fmt.Sprintf("[:%s %s %s]", name, h.KeyText(h.Ops[op].Key), h.ValueOf(op)))
	}
	return texts
}

// Entries returns the :index of a transaction's invocation and completion, if lines can't tell where they are.
func (h *History) Entries(txn int32) []int64 {
	if h.Indexes == nil {
		return nil
	}
	entries := h.Indexes[txn]
	return slices.Compact(entries[:])
}

// Place names a transaction in a message.
func (h *History) Place(txn int32) string {
	switch t := &h.Txns[txn]; {
	case h.Indexes != nil:
		return fmt.Sprintf("the transaction at index %d", h.Indexes[txn][0])
	case t.CallLine != 0:
		return fmt.Sprintf("the transaction on line %d", t.CallLine)
	default:
		return fmt.Sprintf("transaction %d", t.Index)
	}
}
