package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

// NewJSONEncoder returns an encoder that escapes every unprintable character.
// encoding/json leaves C1 controls and direction marks as they are, and a terminal obeys them.
func NewJSONEncoder(w io.Writer) *json.Encoder { return json.NewEncoder(jsonEscaper{w}) }

// jsonEscaper relies on the encoder to write each value whole.
type jsonEscaper struct{ out io.Writer }

func (e jsonEscaper) Write(text []byte) (int, error) {
	var safe bytes.Buffer
	for _, r := range string(text) {
		// The encoder has escaped the C0 controls inside strings, so those left are its own layout.
		if r < ' ' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	if _, err := safe.WriteTo(e.out); err != nil {
		return 0, err
	}
	return len(text), nil
}
