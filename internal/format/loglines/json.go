package loglines

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// IsJSON reports whether the text is one whole JSON value.
func IsJSON(text []byte) bool {
	// gjson is several times as fast, but has no limit on nesting to protect the stack.
	if len(text) > 64<<10 {
		return json.Valid(text)
	}
	return gjson.ValidBytes(text)
}
