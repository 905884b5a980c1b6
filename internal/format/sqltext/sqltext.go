// Package sqltext splits SQL into tokens. It is no parser: it only tells words from
// literals and comments, and it accepts any text, including a statement that was cut short.
package sqltext

import (
	"iter"
	"strings"
)

// Dialect decides how quotes and comments are read.
type Dialect uint8

// The dialects. MySQL's is MariaDB's too.
const (
	Postgres Dialect = iota
	MySQL
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	Space Kind = iota
	Comment
	// Word is a keyword or a name, which may be in quotes.
	Word
	// Literal is a number or a string.
	Literal
	// Parameter is $1 or ?.
	Parameter
	// Symbol is one byte of punctuation.
	Symbol
)

// Token is a piece of a statement, as it is written there.
type Token struct {
	Kind Kind
	Text string
}

// Tokens yields pieces that together are the whole text.
func (d Dialect) Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest := text; rest != ""; {
			kind, length := d.scan(rest)
			if !yield(Token{kind, rest[:length]}) {
				return
			}
			rest = rest[length:]
		}
	}
}

func (d Dialect) scan(text string) (kind Kind, length int) {
	switch c := text[0]; {
	case isSpace(c):
		return Space, span(text, 0, isSpace)
	case d.startsLineComment(text):
		return Comment, span(text, 0, func(c byte) bool { return c != '\n' })
	case strings.HasPrefix(text, "/*") && d == Postgres:
		return Comment, nestedComment(text)
	case strings.HasPrefix(text, "/*"):
		return Comment, through(text, len("/*"), "*/")
	case c == '\'', c == '"' && d == MySQL:
		return Literal, quoted(text, d == MySQL)
	case c == '"', c == '`':
		return Word, quoted(text, false)
	case c == '?':
		return Parameter, 1
	case c == '$' && d == Postgres:
		return scanDollar(text)
	case isDigit(c):
		return Literal, span(text, 0, func(c byte) bool { return isWordByte(c) || c == '.' })
	case isWordByte(c):
		// One letter before a string says how to read it, as in E'\n' and X'1f'.
		if len(text) > 1 && text[1] == '\'' {
			return Literal, 1 + quoted(text[1:], d == MySQL || c == 'E' || c == 'e')
		}
		return Word, span(text, 0, isWordByte)
	default:
		return Symbol, 1
	}
}

func (d Dialect) startsLineComment(text string) bool {
	if strings.HasPrefix(text, "--") {
		return d == Postgres || len(text) == len("--") || isSpace(text[len("--")])
	}
	return d == MySQL && text[0] == '#'
}

// scanDollar reads $1, or a string such as $tag$text$tag$.
func scanDollar(text string) (kind Kind, length int) {
	if end := span(text, 1, isDigit); end > 1 {
		return Parameter, end
	}
	end := span(text, 1, func(c byte) bool { return isWordByte(c) && c != '$' })
	if end == len(text) || text[end] != '$' {
		return Symbol, 1
	}
	return Literal, through(text, end+1, text[:end+1])
}

// quoted returns the length of what text's first byte opens, in which that quote may be doubled.
func quoted(text string, backslashEscapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashEscapes:
			i++
		case text[i] != text[0]:
		case i+1 < len(text) && text[i+1] == text[0]:
			i++
		default:
			return i + 1
		}
	}
	return len(text)
}

// nestedComment returns the length of a block comment in which others may nest.
func nestedComment(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// through returns the offset just past the next closer, or the end of the text.
func through(text string, from int, closer string) int {
	if at := strings.Index(text[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return len(text)
}

func span(text string, from int, accepts func(byte) bool) int {
	for from < len(text) && accepts(text[from]) {
		from++
	}
	return from
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// CommentText is what a Comment says, without its marks.
func (t Token) CommentText() string {
	if body, isBlock := strings.CutPrefix(t.Text, "/*"); isBlock {
		return strings.TrimSpace(strings.TrimSuffix(body, "*/"))
	}
	return strings.TrimSpace(strings.TrimLeft(t.Text, "-#"))
}

// OneLine joins the lines of a statement without changing its meaning: a comment that
// ran to the end of its line is closed there. Strings keep their line breaks.
func (d Dialect) OneLine(text string) string {
	var line strings.Builder
	line.Grow(len(text))
	for token := range d.Tokens(strings.TrimSpace(text)) {
		switch {
		case token.Kind == Space:
			line.WriteByte(' ')
		case token.Kind != Comment:
			line.WriteString(token.Text)
		case strings.HasPrefix(token.Text, "/*"):
			line.WriteString(strings.Join(strings.Fields(token.Text), " "))
		default:
			line.WriteString("/* " + withoutCommentMarks(token.CommentText()) + " */")
		}
	}
	return line.String()
}

// withoutCommentMarks keeps text from closing a block comment, or opening a nested one.
func withoutCommentMarks(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "*/", "* /"), "/*", "/ *")
}
