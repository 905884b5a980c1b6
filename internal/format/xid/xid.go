// Package xid finds the global transaction that a prepared branch belongs to.
package xid

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// XID names a branch, as in the X/Open XA standard. The parts may hold any bytes.
type XID struct {
	// Global is the same in all of a transaction's branches, and Branch tells them apart.
	Global, Branch string
}

// FromPostgres splits a PostgreSQL transaction identifier. The JDBC driver,
// psycopg and others write an XID as format_base64(global)_base64(branch). Any
// other identifier is all Global.
func FromPostgres(gid string) XID {
	if parts := strings.Split(gid, "_"); len(parts) == 3 {
		_, formatErr := strconv.ParseInt(parts[0], 10, 32)
		global, globalErr := base64.StdEncoding.Strict().DecodeString(parts[1])
		branch, branchErr := base64.StdEncoding.Strict().DecodeString(parts[2])
		if formatErr == nil && globalErr == nil && branchErr == nil && isEncoded(parts[1], global) {
			return XID{string(global), string(branch)}
		}
	}
	return XID{Global: gid}
}

// isEncoded tells base64 from a short word or a number that happens to decode, as
// in "7_1001_0002", whose parts would otherwise join unrelated transactions.
func isEncoded(text string, decoded []byte) bool {
	const shortestBinary = 8
	isNumber := strings.Trim(text, "0123456789") == ""
	return !isNumber && (len(decoded) >= shortestBinary || strings.ContainsAny(text, "+/=") || isPrintable(string(decoded)))
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

const sqlPart = `(?:[xX]'([[:xdigit:]]*)'|0x([[:xdigit:]]+)|'([^']*)')`

var sqlXID = regexp.MustCompile(`^\s*` + sqlPart + `(?:\s*,\s*` + sqlPart + `(?:\s*,\s*-?\d+)?)?`)

// CutSQL reads an XID as MySQL and MariaDB print it, such as X'6731',X'62',1 or
// 'g1','b', from the start of the text.
func CutSQL(text string) (id XID, rest string, ok bool) {
	m := sqlXID.FindStringSubmatch(text)
	if m == nil {
		return XID{}, text, false
	}
	global, globalErr := hex.DecodeString(m[1] + m[2])
	branch, branchErr := hex.DecodeString(m[4] + m[5])
	return XID{string(global) + m[3], string(branch) + m[6]}, text[len(m[0]):], globalErr == nil && branchErr == nil
}

// Name is the global part for people to read: as it is if that is printable, and otherwise in hexadecimal.
func (id XID) Name() string {
	if isPrintable(id.Global) {
		return id.Global
	}
	return "0x" + hex.EncodeToString([]byte(id.Global))
}

// Pattern picks a transaction's name out of a longer text: the value of --txn.
// A nil Pattern picks the whole text.
type Pattern struct{ expression *regexp.Regexp }

// Compile returns nil for an empty expression.
func Compile(expression string) (*Pattern, error) {
	if expression == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("--txn: %w", err)
	}
	return &Pattern{compiled}, nil
}

// Pick returns the first group that matched some text, or the whole match if the expression has no group.
func (p *Pattern) Pick(text string) (name string, found bool) {
	if p == nil {
		return text, text != ""
	}
	groups := p.expression.FindStringSubmatch(text)
	if len(groups) > 1 {
		groups = groups[1:]
	}
	for _, group := range groups {
		if group != "" {
			return group, true
		}
	}
	return "", false
}

var namingComment = regexp.MustCompile(`/\*(?:[^*]*[\s,])?txn='?([^\s',*]+)[^*]*\*/`)

// InComment returns the name that a comment such as /* txn=order-7 */ gives a
// statement's transaction, or nothing.
func InComment(statement string) string {
	if !strings.Contains(statement, "txn=") {
		return ""
	}
	if m := namingComment.FindStringSubmatch(statement); m != nil {
		return m[1]
	}
	return ""
}
