package explain

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/sqltext"
)

// statement is one SQL statement as a list of tokens. There is no parser here, so
// whatever its methods find is only evidence for an inference.
type statement struct {
	// words has keywords and names in lower case and without quotes, symbols, and
	// a placeholder for each literal or parameter. Comments are left out.
	words []string
	// values has what each placeholder stands for, as it was written.
	values []string
	// template is words with each list reduced to its first item.
	template []string
	// mayBeCut marks a statement so long that the server may have dropped its end.
	mayBeCut bool
}

const (
	placeholder = "?"
	// longStatement is a length at which the server may have cut off a WHERE. PostgreSQL keeps 1,023 bytes.
	longStatement = 500
	// maxKeyList is the longest IN list that counts as naming its rows, and not as a range.
	maxKeyList = 10
)

// controlVerbs start the statements that lock nothing, which clients often send along with one that does.
var controlVerbs = []string{"begin", "start", "commit", "end", "rollback", "savepoint", "release", "set", "xa"}

// parseStatements splits a text at its semicolons, and leaves out transaction control.
func parseStatements(text string, dialect sqltext.Dialect) (statements []statement) {
	current := statement{words: make([]string, 0, len(text)/3)}
	flush := func() {
		if len(current.words) > 0 && !slices.Contains(controlVerbs, current.words[0]) {
			current.template = withoutRepeats(current.words)
			statements = append(statements, current)
		}
		current = statement{}
	}
	for token := range dialect.Tokens(text) {
		switch token.Kind {
		case sqltext.Word:
			current.addWord(token.Text)
		case sqltext.Literal, sqltext.Parameter:
			current.addValue(token.Text)
		case sqltext.Symbol:
			if token.Text == ";" {
				flush()
			} else {
				current.words = append(current.words, token.Text)
			}
		}
	}
	current.mayBeCut = len(text) >= longStatement
	flush()
	return statements
}

func (s *statement) addWord(text string) {
	word := strings.ToLower(strings.Trim(text, "`\""))
	if word == placeholder || word == "" { // A quoted name can be anything.
		word = text
	}
	s.words = append(s.words, word)
}

// addValue takes a minus for the value's sign where it can't be a subtraction.
func (s *statement) addValue(text string) {
	if n := len(s.words); n >= 2 && s.words[n-1] == "-" && slices.Contains([]string{"=", "<", ">", "(", "[", ",", "between", "and", "then"}, s.words[n-2]) {
		s.words, text = s.words[:n-1], "-"+text
	}
	s.words, s.values = append(s.words, placeholder), append(s.values, text)
}

// index finds a phrase, or returns -1.
func (s statement) index(phrase ...string) int {
	for i := 0; i+len(phrase) <= len(s.words); i++ {
		if s.words[i] == phrase[0] && slices.Equal(s.words[i:i+len(phrase)], phrase) {
			return i
		}
	}
	return -1
}

func (s statement) has(phrase ...string) bool { return s.index(phrase...) >= 0 }

// verbIndex skips a WITH clause, unless that is where the statement writes.
func (s statement) verbIndex() int {
	if s.words[0] != "with" {
		return 0
	}
	for i, word := range s.words[1:] {
		if before := s.words[i]; (before == "(" || before == ")") && (word == "insert" || word == "update" || word == "delete") {
			return i + 1
		}
	}
	return max(s.index("select"), 0)
}

func (s statement) verb() string { return s.words[s.verbIndex()] }

func (s statement) inserts() bool { return s.verb() == "insert" || s.verb() == "replace" }
func (s statement) changes() bool { return s.verb() == "update" || s.verb() == "delete" }

func (s statement) upserts() bool {
	return s.verb() == "replace" || s.inserts() && (s.has("on", "duplicate", "key") || s.has("on", "conflict"))
}

func (s statement) sortsItsLocks() bool {
	return s.has("order", "by") && (s.has("for", "update") || s.has("for", "no", "key", "update") || s.changes())
}

// condition returns the part between WHERE and the clauses that follow it.
func (s statement) condition() statement {
	start := s.index("where")
	if start < 0 {
		return statement{}
	}
	words := s.words[start+1:]
	if end := slices.IndexFunc(words, func(word string) bool { return word == "for" || word == "returning" || word == "lock" }); end >= 0 {
		words = words[:end]
	}
	first := countPlaceholders(s.words[:start])
	return statement{words: words, values: s.values[first : first+countPlaceholders(words)]}
}

func countPlaceholders(words []string) (count int) {
	for _, word := range words {
		if word == placeholder {
			count++
		}
	}
	return count
}

// namesItsRows reports whether a condition has an equality, or a short list of values.
func (s statement) namesItsRows() bool {
	for i := 1; i < len(s.words); i++ {
		if s.words[i] == "=" && !slices.Contains([]string{"<", ">", "!"}, s.words[i-1]) {
			return true
		}
		if s.words[i-1] == "in" && s.words[i] == "(" {
			list := s.words[i+1:]
			if end := slices.Index(list, ")"); end > 0 && end < 2*maxKeyList && 2*countPlaceholders(list[:end]) > end {
				return true
			}
		}
	}
	return false
}

// coversRange reports whether the statement picks its rows by no equality at all.
func (s statement) coversRange() bool {
	condition := s.condition()
	if len(condition.words) == 0 {
		return s.changes() && !s.mayBeCut
	}
	return (s.changes() || s.verb() == "select") && !condition.namesItsRows()
}

func (s statement) hasParameters() bool {
	return slices.ContainsFunc(s.values, func(value string) bool { return value == "?" || len(value) > 1 && value[0] == '$' && isDigit(value[1]) })
}

// table is the one that an UPDATE, DELETE or SELECT names first, without its schema.
func (s statement) table() string {
	at := s.verbIndex() + 1
	if s.verb() != "update" {
		at = s.index("from") + 1
	}
	for ; at > 0 && at < len(s.words); at++ {
		if s.words[at] != "only" && s.words[at] != "." && (at+1 == len(s.words) || s.words[at+1] != ".") {
			return s.words[at]
		}
	}
	return ""
}

// singleRow describes the row that the statement picks, such as "accounts id = 7", if
// its condition is nothing but equalities with literals. Otherwise it is empty.
func (s statement) singleRow() string {
	condition := s.condition()
	if s.inserts() || len(condition.values) == 0 || condition.hasParameters() {
		return ""
	}
	row, values := []string{s.table()}, condition.values
	words := condition.words
	for len(words) > 0 {
		for len(words) > 2 && words[1] == "." { // The column is qualified by its table.
			words = words[2:]
		}
		if len(words) < 3 || words[1] != "=" || words[2] != placeholder || len(words) > 3 && words[3] != "and" {
			return ""
		}
		row, values, words = append(row, words[0], "=", strings.Trim(values[0], "'")), values[1:], words[min(4, len(words)):]
	}
	return strings.Join(row, " ")
}

// firstRow returns the columns that an INSERT lists, if any, and the value that its first
// row gives to each. An expression without a literal has the value "".
func (s statement) firstRow() (columns, values []string) {
	start := max(s.index("values", "("), s.index("value", "("))
	if start < 0 {
		return nil, nil
	}
	if list := s.index("("); list < start-1 {
		columns = slices.DeleteFunc(slices.Clone(s.words[list+1:start-1]), func(word string) bool { return word == "," })
	}
	literals, depth := s.values[countPlaceholders(s.words[:start]):], 0
	values = []string{""}
	for _, word := range s.words[start+1:] {
		switch {
		case word == "(":
			depth++
		case word == ")" && depth == 1:
			return columns, values
		case word == ")":
			depth--
		case word == "," && depth == 1:
			values = append(values, "")
		case word == placeholder:
			values[len(values)-1], literals = values[len(values)-1]+literals[0], literals[1:]
		}
	}
	return columns, values
}

// anyStatement tests each of the statements that a transaction sent at once, since a
// report does not say which of them waits.
func (t *Transaction) anyStatement(test func(statement) bool) bool {
	return slices.ContainsFunc(t.statements, test)
}

func (t *Transaction) inserts() bool     { return t.anyStatement(statement.inserts) }
func (t *Transaction) upserts() bool     { return t.anyStatement(statement.upserts) }
func (t *Transaction) coversRange() bool { return t.anyStatement(statement.coversRange) }

func (t *Transaction) says(phrase ...string) bool {
	return t.anyStatement(func(s statement) bool { return s.has(phrase...) })
}

// checksForeignKey reports whether a write wants a shared lock in a table that it
// does not name.
func (t *Transaction) checksForeignKey() bool {
	if t.Wants.Mode != "S" {
		return false
	}
	table := strings.ToLower(withoutPartition(t.Wants.Table))
	table = table[strings.LastIndexAny(table, "./")+1:]
	return t.anyStatement(func(s statement) bool {
		names := s.words
		if end := s.index("("); s.inserts() && end >= 0 { // A column is often named after the table that it refers to.
			names = names[:end]
		}
		return (s.inserts() || s.changes()) && !s.has("select") && !slices.Contains(names, table)
	})
}

// withoutPartition drops the comment in which InnoDB names a table's partition.
func withoutPartition(table string) string {
	table, _, _ = strings.Cut(table, " /*")
	return table
}

// mayInsertSameKey compares the first rows of two inserts, in the columns after which the index
// is named. Failing those, it takes the first literal for a primary key, and any for another index.
func mayInsertSameKey(a, b *Transaction) bool {
	if len(a.statements) == 0 || len(b.statements) == 0 {
		return false
	}
	columns, ours := a.statements[0].firstRow()
	otherColumns, theirs := b.statements[0].firstRow()
	if !slices.Equal(columns, otherColumns) {
		columns = nil
	}
	var inNamed, inAll []bool
	for i := range min(len(ours), len(theirs)) {
		if ours[i] == "" {
			continue
		}
		inAll = append(inAll, ours[i] == theirs[i])
		if i < len(columns) && strings.Contains("_"+strings.ToLower(a.Wants.Index)+"_", "_"+columns[i]+"_") {
			inNamed = append(inNamed, ours[i] == theirs[i])
		}
	}
	switch {
	case len(inNamed) > 0:
		return !slices.Contains(inNamed, false)
	case a.Wants.Index == "PRIMARY":
		return len(inAll) > 0 && inAll[0]
	default:
		return slices.Contains(inAll, true)
	}
}
