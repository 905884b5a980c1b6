package serverlog

import (
	"iter"
	"regexp"
	"strings"
)

// verb is what a PostgreSQL statement does to its session's transaction.
type verb uint8

const (
	otherVerb verb = iota
	writeVerb
	beginVerb
	commitVerb
	rollbackVerb
	rollbackToVerb
	prepareVerb
	commitPreparedVerb
	rollbackPreparedVerb
)

type statement struct {
	verb verb
	// gid is the identifier in a statement of two-phase commit.
	gid string
}

// statementsIn splits a query string at its semicolons, as PostgreSQL's lexer would.
func statementsIn(sql string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		// The longest statement that matters here has three tokens. A fourth shows that it is another.
		tokens := make([]string, 0, 4)
		for sql != "" {
			var token string
			if token, sql = cutToken(sql); token != ";" && token != "" && len(tokens) < cap(tokens) {
				if tokens = append(tokens, token); len(tokens) == cap(tokens) && !strings.Contains(sql, ";") {
					sql = ""
				}
			}
			if token == ";" || sql == "" {
				if len(tokens) > 0 && !yield(classify(tokens)) {
					return
				}
				tokens = tokens[:0]
			}
		}
	}
}

func classify(tokens []string) statement {
	is := func(i int, word string) bool { return i < len(tokens) && strings.EqualFold(tokens[i], word) }
	named := func(v verb) statement {
		if gid, ok := stringValue(tokens[len(tokens)-1]); ok && len(tokens) == 3 {
			return statement{v, gid}
		}
		return statement{}
	}
	switch {
	case is(0, "PREPARE") && is(1, "TRANSACTION"):
		return named(prepareVerb)
	case is(0, "COMMIT") && is(1, "PREPARED"):
		return named(commitPreparedVerb)
	case is(0, "ROLLBACK") && is(1, "PREPARED"):
		return named(rollbackPreparedVerb)
	case is(0, "ROLLBACK") && (is(1, "TO") || is(2, "TO")):
		return statement{verb: rollbackToVerb}
	case is(0, "ROLLBACK"), is(0, "ABORT"):
		return statement{verb: rollbackVerb}
	case is(0, "COMMIT"), is(0, "END"):
		return statement{verb: commitVerb}
	case is(0, "BEGIN"), is(0, "START"):
		return statement{verb: beginVerb}
	case is(0, "INSERT"), is(0, "UPDATE"), is(0, "DELETE"), is(0, "MERGE"):
		return statement{verb: writeVerb}
	default:
		return statement{}
	}
}

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// cutToken returns an empty token for a comment or for the spaces at the end.
func cutToken(sql string) (token, rest string) {
	sql = strings.TrimLeft(sql, " \t\r\n\f")
	end := 1
	switch {
	case sql == "":
		return "", ""
	case strings.HasPrefix(sql, "--"):
		_, rest, _ = strings.Cut(sql, "\n")
		return "", rest
	case strings.HasPrefix(sql, "/*"):
		return "", afterComment(sql)
	case sql[0] == '\'' || sql[0] == '"':
		end = endOfQuoted(sql, false)
	case strings.HasPrefix(sql, "E'") || strings.HasPrefix(sql, "e'"):
		end = 1 + endOfQuoted(sql[1:], true)
	case sql[0] == '$':
		if quote := dollarQuote.FindString(sql); quote != "" {
			_, rest, _ = strings.Cut(sql[len(quote):], quote)
			end = len(sql) - len(rest)
		}
	case isWordByte(sql[0]):
		for end < len(sql) && isWordByte(sql[end]) {
			end++
		}
	}
	return sql[:end], sql[end:]
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

// afterComment skips a block comment, in which others may nest.
func afterComment(sql string) string {
	for depth := 0; len(sql) >= 2; {
		switch sql[:2] {
		case "/*":
			depth, sql = depth+1, sql[2:]
		case "*/":
			if depth, sql = depth-1, sql[2:]; depth == 0 {
				return sql
			}
		default:
			sql = sql[1:]
		}
	}
	return ""
}

func endOfQuoted(sql string, backslashEscapes bool) int {
	quote := sql[0]
	for i := 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\' && backslashEscapes, sql[i] == quote && i+1 < len(sql) && sql[i+1] == quote:
			i++
		case sql[i] == quote:
			return i + 1
		}
	}
	return len(sql)
}

var (
	unquote        = strings.NewReplacer(`''`, `'`)
	unquoteEscaped = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`)
)

// stringValue reads a whole string constant.
func stringValue(token string) (value string, ok bool) {
	quote, replacer := "'", unquote
	switch token[0] {
	case 'E', 'e':
		token, replacer = token[1:], unquoteEscaped
	case '$':
		quote, replacer = dollarQuote.FindString(token), strings.NewReplacer()
	}
	inside, opened := strings.CutPrefix(token, quote)
	inside, closed := strings.CutSuffix(inside, quote)
	return replacer.Replace(inside), opened && closed && quote != ""
}
