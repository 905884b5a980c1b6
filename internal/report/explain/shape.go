package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	// maxOutlineWords is how much of a long statement counts for a shape.
	maxOutlineWords = 32
	// maxItemSeparators is how many separators one item of a list may have within it.
	maxItemSeparators = 8
)

// separators stand between the items of a list whose length depends on the data.
var separators = []string{",", "or", "when", "union"}

// templateOf writes statements without their literals. A list of values, rows or
// alternatives is reduced to its first, so that its length does not matter.
func templateOf(statements []statement) string {
	var text strings.Builder
	for i, s := range statements {
		if i > 0 {
			text.WriteString("; ")
		}
		for j, word := range s.template {
			if j > 0 && needsSpace(s.template[j-1], word) {
				text.WriteByte(' ')
			}
			text.WriteString(word)
		}
	}
	return text.String()
}

// outline is the part of a transaction's template that counts for a shape. Where a server
// cuts a long statement depends on the length of its literals, so only the start counts.
func (t *Transaction) outline() string {
	if !t.anyStatement(func(s statement) bool { return s.mayBeCut || s.inserts() }) {
		return t.Template
	}
	var words []string
	for _, s := range t.statements {
		kept := s.template
		// An insert is cut only when it has many rows, and must have the same shape when it has few.
		if rows := slices.Index(kept, "values"); s.inserts() && rows >= 0 {
			kept = kept[:rows]
		}
		words = append(words, kept...)
	}
	return strings.Join(words[:min(len(words), maxOutlineWords)], " ")
}

func withoutRepeats(words []string) []string {
	kept := make([]string, 0, len(words))
	// Both hold indexes into kept: of each parenthesis that is still open, and of each
	// separator that is not within a closed one.
	var opened, separated []int
	for _, word := range words {
		if last := len(kept) - 1; last >= 0 && isConstant(word) && slices.Contains([]string{"(", ",", "=", "then"}, kept[last]) {
			word = placeholder
		}
		kept = append(kept, word)
		switch {
		case slices.Contains(separators, word):
			separated = append(separated, len(kept)-1)
			continue
		case word == "(":
			opened = append(opened, len(kept)-1)
			continue
		case word == ")" && len(opened) > 0:
			separated, opened = below(separated, opened[len(opened)-1]), opened[:len(opened)-1]
		}
		kept = withoutRepeatedItem(kept, separated[max(len(separated)-maxItemSeparators, 0):])
		opened, separated = below(opened, len(kept)), below(separated, len(kept))
	}
	// The server may have cut a long list anywhere.
	if len(opened) > 0 && opened[0] >= 2 && kept[opened[0]-1] == "," && kept[opened[0]-2] == ")" {
		kept = kept[:opened[0]]
	}
	if last := len(kept) - 1; last > 0 && kept[last] == "," {
		kept = kept[:last]
	}
	return kept
}

// withoutRepeatedItem drops the words from one of the separators on, if they hold a value
// and the same words stand before it.
func withoutRepeatedItem(words []string, separated []int) []string {
	for _, at := range slices.Backward(separated) {
		if item := words[at+1:]; len(item) <= at && slices.Equal(words[at-len(item):at], item) && slices.Contains(item, placeholder) {
			return words[:at]
		}
	}
	return words
}

// below returns those of the sorted indexes that are less than limit.
func below(indexes []int, limit int) []int {
	end, _ := slices.BinarySearch(indexes, limit)
	return indexes[:end]
}

func isConstant(word string) bool { return word == "null" || word == "true" || word == "false" }

func needsSpace(before, word string) bool {
	isOperator := func(word string) bool { return len(word) == 1 && strings.ContainsAny(word, "<>=!|&") }
	switch {
	case before == "(" || before == "[" || before == "." || before == ":" || before == "@":
		return false
	case word == ")" || word == "]" || word == "." || word == ":" || word == ",":
		return false
	default:
		return !isOperator(before) || !isOperator(word)
	}
}

// shapeOf is a short hash of what deadlocks with one cause have in common. It does not
// depend on the rows, the literals, the victim, or how many transactions of one kind the
// cycle has.
func shapeOf(d *Deadlock) string {
	// On a busy server, a cycle also runs through whoever happens to be in a row's queue.
	parties := slices.DeleteFunc(slices.Clone(d.Transactions), func(t *Transaction) bool {
		return t.Holds != nil && (t.Holds.Queued || t.Holds.isTupleLock)
	})
	if len(parties) < 2 {
		parties = d.Transactions
	}
	lines := make([]string, len(parties))
	for i, t := range parties {
		lines[i] = t.outline() + " holds " + d.lockShape(t.Holds) + " wants " + d.lockShape(t.Wants)
	}
	slices.Sort(lines)
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(string(d.Engine)+" "+d.Name+"\n"+strings.Join(slices.Compact(lines), "\n"))))
}

func (d *Deadlock) lockShape(l *Lock) string {
	switch {
	case l == nil:
		return unknown
	case l.Kind == Object:
		name, _, _ := strings.Cut(l.Key, " ")
		return l.Mode + " " + name
	case d.Engine == Postgres && l.Kind != Table:
		// PostgreSQL names a row's table only for the victim, so the statements stand for it.
		return string(Row)
	}
	kind := l.Kind
	if kind == NextKey && l.Key == supremum { // That is how InnoDB prints a lock on a page's last gap.
		kind = Gap
	}
	return l.Mode + " " + string(kind) + " " + withoutPartition(l.Table) + " " + l.Index
}
