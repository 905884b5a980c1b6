package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// templateOf writes statements without their literals. A list of values, or of rows, is
// reduced to its first, so that its length does not matter.
func templateOf(statements []statement) string {
	var text strings.Builder
	for i, s := range statements {
		if i > 0 {
			text.WriteString("; ")
		}
		words := withoutRepeats(s.words)
		for j, word := range words {
			if j > 0 && needsSpace(words[j-1], word) {
				text.WriteByte(' ')
			}
			text.WriteString(word)
		}
	}
	return text.String()
}

func withoutRepeats(words []string) []string {
	kept := make([]string, 0, len(words))
	// opened has the index in kept of each parenthesis that is still open.
	var opened []int
	for _, word := range words {
		last := len(kept) - 1
		if last >= 0 && isConstant(word) && slices.Contains([]string{"(", ",", "="}, kept[last]) {
			word = placeholder
		}
		if word == placeholder && last >= 1 && kept[last] == "," && kept[last-1] == placeholder {
			kept = kept[:last]
			continue
		}
		kept = append(kept, word)
		if word == "(" {
			opened = append(opened, len(kept)-1)
		}
		if word == ")" && len(opened) > 0 {
			start := opened[len(opened)-1]
			opened = opened[:len(opened)-1]
			if group := kept[start:]; start > len(group) && kept[start-1] == "," && slices.Equal(kept[start-1-len(group):start-1], group) {
				kept = kept[:start-1]
			}
		}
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
		lines[i] = t.Template + " holds " + d.lockShape(t.Holds) + " wants " + d.lockShape(t.Wants)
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
