package eventlog

import (
	"bufio"
	"io"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

// Write writes events as a history, one JSON object a line.
func Write(w io.Writer, events []spec.Event) error {
	buffered := bufio.NewWriter(w)
	encoder := terminal.NewJSONEncoder(buffered)
	for _, event := range events {
		if err := encoder.Encode(event); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
