package terminal

import "testing"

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
