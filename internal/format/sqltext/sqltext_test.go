package sqltext

import (
	"strings"
	"testing"
)

func TestOneLineKeepsTheMeaning(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Postgres, "-- pay\nUPDATE t\n  SET n = 1 --fee */\n\n WHERE id = 2", "/* pay */ UPDATE t SET n = 1 /* fee * / */ WHERE id = 2"},
		{Postgres, "select 'a  -- b', $x$ -- $$ $x$, \"c--d\",\n$1 # 2", "select 'a  -- b', $x$ -- $$ $x$, \"c--d\", $1 # 2"},
		{Postgres, `select 'a\' -- b`, `select 'a\' /* b */`},
		{Postgres, `select E'a\' -- b'`, `select E'a\' -- b'`},
		{MySQL, "select 1--1 # two\n, 'it''s \\' # x'", "select 1--1 /* two */ , 'it''s \\' # x'"},
		{MySQL, "/* a\n b */ select 'cut", "/* a b */ select 'cut"},
	} {
		if got := c.dialect.OneLine(c.text); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("select x'1f', `a``b`, $t$ a $t$, $2 -- c\n/* d */ # e\n'f\\")
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []Dialect{Postgres, MySQL} {
			var whole strings.Builder
			for token := range dialect.Tokens(text) {
				if whole.WriteString(token.Text); token.Text == "" {
					t.Fatal("an empty token")
				}
			}
			if whole.String() != text {
				t.Errorf("the tokens of %q make %q", text, whole.String())
			}
		}
	})
}
