package specs

import (
	"regexp"
	"strings"
)

var (
	// token is a string, a line comment, or the start of a block comment.
	token      = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\\\*.*|\(\*`)
	blockToken = regexp.MustCompile(`\(\*|\*\)`)
	header     = regexp.MustCompile(`----+ *MODULE`)
	// boundary is the first or the last line of a module.
	boundary = regexp.MustCompile(header.String() + `|====+`)
)

// ModuleCode is WithoutComments for the file of a module. It also drops the text before the
// module's first line and after its last, which the TLA+ tools never read.
func ModuleCode(text string) string {
	start := 0
	if span := header.FindStringIndex(text); span != nil {
		start = span[0]
	}
	code := strings.Repeat(" ", start) + WithoutComments(text[start:])
	depth := 0
	for _, span := range boundary.FindAllStringIndex(code, -1) {
		if code[span[0]] == '-' {
			depth++
		} else if depth--; depth == 0 {
			return code[:span[1]]
		}
	}
	return code
}

// WithoutComments blanks comments, and leaves every other byte in its place.
// With strings blanked too, any word that remains is code.
func WithoutComments(text string) string {
	var code strings.Builder
	for {
		span := token.FindStringIndex(text)
		if span == nil {
			return code.String() + text
		}
		start, end := span[0], span[1]
		if text[start] == '(' {
			end += blockLength(text[end:])
		}
		code.WriteString(text[:start] + strings.Repeat(" ", end-start))
		text = text[end:]
	}
}

// blockLength measures the rest of a block comment, in which others may nest.
func blockLength(text string) (length int) {
	for depth := 1; depth > 0; {
		span := blockToken.FindStringIndex(text[length:])
		if span == nil {
			return len(text)
		}
		if text[length+span[0]] == '(' {
			depth++
		} else {
			depth--
		}
		length += span[1]
	}
	return length
}
