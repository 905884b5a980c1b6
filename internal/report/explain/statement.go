package explain

import (
	"regexp"
	"slices"
	"strings"
)

// These look at the shape of a statement. They are no SQL parser, so what they
// find is only ever evidence for an inference.
var (
	commentPattern = regexp.MustCompile(`/\*.*?\*/`)
	stringPattern  = regexp.MustCompile(`'(?:[^'\\]|\\.)*'`)
	valuesPattern  = regexp.MustCompile(`(?i)\bvalues?\s*\((.*?)\)`)
	wordPattern    = regexp.MustCompile(`[\pL\pN_$]+`)
	// equalityPattern takes a list of up to ten values for an equality too.
	equalityPattern = regexp.MustCompile(`[^<>!]=|\bin\s*\((?:[\d\s$?'-]+,){0,9}[\d\s$?'-]+\)`)
)

// longStatement is a length at which the server may have cut off a WHERE. PostgreSQL keeps 1,023 bytes.
const longStatement = 500

// shape is the statement in lower case, without comments and strings.
func (t *Transaction) shape() string {
	return strings.ToLower(commentPattern.ReplaceAllString(stringPattern.ReplaceAllString(t.Statement, "''"), " "))
}

func (t *Transaction) verb() string { return wordPattern.FindString(t.shape()) }

func (t *Transaction) inserts() bool { return t.verb() == "insert" || t.verb() == "replace" }

// coversRange reports whether the statement picks its rows by no equality at all.
func (t *Transaction) coversRange() bool {
	_, condition, _ := strings.Cut(t.shape(), "where")
	verb := t.verb()
	writes := verb == "update" || verb == "delete"
	if condition == "" {
		return writes && len(t.Statement) < longStatement
	}
	return (writes || verb == "select") && !equalityPattern.MatchString(condition)
}

// checksForeignKey reports whether a write wants a shared lock in a table that it
// does not name.
func (t *Transaction) checksForeignKey() bool {
	if t.Wants.Mode != "S" || !t.inserts() && t.verb() != "update" && t.verb() != "delete" {
		return false
	}
	table, _, _ := strings.Cut(strings.ToLower(t.Wants.Table), " ")
	table = table[strings.LastIndexAny(table, "./")+1:]
	tables := t.shape()
	if slices.Contains(wordPattern.FindAllString(tables, -1), "select") {
		return false
	}
	if t.inserts() { // A column is often named as the table that it refers to.
		tables, _, _ = strings.Cut(tables, "(")
	}
	return !slices.Contains(wordPattern.FindAllString(tables, -1), wordPattern.FindString(table))
}

// mayInsertSameKey compares the first rows of two inserts: in the first column
// for a primary key, and in any for another index.
func mayInsertSameKey(a, b *Transaction) bool {
	left, right := valuesPattern.FindStringSubmatch(a.Statement), valuesPattern.FindStringSubmatch(b.Statement)
	if left == nil || right == nil {
		return false
	}
	ours, theirs := strings.Split(left[1], ","), strings.Split(right[1], ",")
	for i := range min(len(ours), len(theirs)) {
		if strings.TrimSpace(ours[i]) == strings.TrimSpace(theirs[i]) && (i == 0 || a.Wants.Index != "PRIMARY") {
			return true
		}
	}
	return false
}
