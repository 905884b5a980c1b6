package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestTextLeavesNoControlCharacter(t *testing.T) {
	for text, want := range map[string]string{
		"Zoë's 銀行":        "Zoë's 銀行",
		"\x1b[2Jvalid":    `\x1b[2Jvalid`,
		"a\nvalid\r":      `a\nvalid\r`,
		"\u202egnp\u009b": `\u202egnp\u009b`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLinesKeepsOnlyLineBreaks(t *testing.T) {
	if got, want := Lines("a\x07\nb"), "a\\a\nb"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONLeavesNoControlCharacter(t *testing.T) {
	const text = "銀\x1b\x7f\u009b\u202e\u2066\U000e0041"
	var out strings.Builder
	if err := NewJSONEncoder(&out).Encode(text); err != nil {
		t.Fatal(err)
	}
	var decoded string
	if want := `"銀\u001b\u007f\u009b\u202e\u2066\udb40\udc41"` + "\n"; out.String() != want || json.Unmarshal([]byte(want), &decoded) != nil || decoded != text {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
