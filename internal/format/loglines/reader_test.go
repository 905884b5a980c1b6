package loglines

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// describe gives each line as "file:line text", followed by what else is known of it.
func describe(t *testing.T, files ...string) (lines []string) {
	var texts []io.Reader
	for _, file := range files {
		texts = append(texts, strings.NewReader(file))
	}
	reader := NewReader(texts...)
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			t.Fatal(err)
		}
		file, number := reader.Locate(line.Number)
		text := fmt.Sprintf("%d:%d %s", file, number, line.Text)
		if line.Time != nil {
			text += " at " + string(line.Time)
		}
		if line.Container != nil {
			text += " in " + string(line.Container)
		}
		if line.Cut {
			text += " CUT"
		}
		lines = append(lines, text)
	}
}

func TestLines(t *testing.T) {
	const when = "2026-01-02T03:04:05.6Z"
	docker := func(text, stream string) string {
		return `{"log":"` + text + `","stream":"` + stream + `","time":"` + when + "\"}\n"
	}
	for name, c := range map[string]struct{ files, want []string }{
		"plain":   {[]string{"a\r\n\n\x1b[31mb\x1b[0m\nc"}, []string{"0:1 a", "0:2 ", "0:3 b", "0:4 c CUT"}},
		"only CR": {[]string{"a\r\rb\r\n", "c\rd\ne\n"}, []string{"0:1 a", "0:2 ", "0:3 b", "1:1 c\rd", "1:2 e"}},
		"rotated": {[]string{"a\nb", "", "\x00\x00c\n"}, []string{"0:1 a", "0:2 b CUT", "2:1 c"}},
		"zeros":   {[]string{"a\nb\x00\x00c\n"}, []string{"0:1 a", "0:2 b CUT", "0:2 c"}},
		"docker": {
			[]string{docker(`\u003ca`, "stdout") + docker(`e\r\n`, "stderr"), docker(`\"b\"\n`, "stdout")},
			[]string{"0:2 e at " + when, `0:1 <a"b" at ` + when},
		},
		"torn docker":     {[]string{`{"log":"ab` + docker(`c\n`, "stdout")}, []string{"0:1 ab CUT", "0:1 c at " + when}},
		"unended docker":  {[]string{docker("a", "stdout")}, []string{"0:1 a at " + when + " CUT"}},
		"a field \"log\"": {[]string{`{"log":"a","n":1}` + "\n"}, []string{`0:1 {"log":"a","n":1}`}},
		"cri": {
			[]string{when + " stdout P a \n" + when + " stdout F b\n" + when + " stderr F\n" + when + " other text\n"},
			[]string{"0:1 a b at " + when, "0:3  at " + when, "0:4 " + when + " other text"},
		},
		"prefixes": {
			[]string{"db-1  | \ta\n[pod/db-0/pg] b\nINFO | c\npay  | d\ninfo  | e\n"},
			[]string{"0:1 \ta in db-1", "0:2 b in db-0/pg", "0:3 INFO | c", "0:4 d in pay", "0:5 info  | e"},
		},
	} {
		if diff := cmp.Diff(c.want, describe(t, c.files...)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBreaksAtTheEndOfARead(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\r", "\r\n"} {
		for length := headSize - 8; length <= headSize; length++ {
			long := strings.Repeat("x", length)
			got := describe(t, "a\rb\r"+long+lineBreak+"c\r")
			if want := []string{"0:1 a", "0:2 b", "0:3 " + long, "0:4 c"}; !slices.Equal(got, want) {
				t.Errorf("%q after %d bytes: got %.10q", lineBreak, length, got)
			}
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add(`{"log":"a","stream":"stdout","time":"t"}` + "\n2026-01-02T03:04:05Z stdout P a\x00b\ndb-1 | x")
	f.Fuzz(func(t *testing.T, text string) {
		if lines := describe(t, text); len(lines) > len(text) {
			t.Errorf("%d bytes gave %d lines", len(text), len(lines))
		}
	})
}
