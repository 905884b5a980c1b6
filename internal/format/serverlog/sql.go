package serverlog

import (
	"iter"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/format/sqltext"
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
		rest := sql
		for token := range sqltext.Postgres.Tokens(sql) {
			rest = rest[len(token.Text):]
			if token.Text == ";" {
				if len(tokens) > 0 && !yield(classify(tokens)) {
					return
				}
				tokens = tokens[:0]
			} else if token.Kind != sqltext.Space && token.Kind != sqltext.Comment && len(tokens) < cap(tokens) {
				if tokens = append(tokens, token.Text); len(tokens) == cap(tokens) && !strings.Contains(rest, ";") {
					break
				}
			}
		}
		if len(tokens) > 0 {
			yield(classify(tokens))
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
