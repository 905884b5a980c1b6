package check

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/format/eventlog"
)

// eventOrigin is what WriteEvents adds to an event.
type eventOrigin struct {
	Time time.Time `json:"time,omitzero"`
	File string    `json:"file"`
	Line int       `json:"line,omitzero"`
}

// WriteEvents writes the events that the files of one run hold, log by log, as a
// protocol history that says where each came from. It judges nothing.
func (r *Run) WriteEvents(ctx context.Context, paths []string, w io.Writer) (eventlog.Caveats, error) {
	ctx, stop := r.limit(ctx)
	defer stop()
	sources, err := r.sources(ctx, paths)
	if err != nil {
		return eventlog.Caveats{}, err
	}
	buffered := bufio.NewWriter(w)
	defer buffered.Flush()
	for _, source := range sources {
		if err := source.Each(ctx, func(record *eventlog.Record) error { return writeEvent(buffered, record) }); err != nil {
			return eventlog.Caveats{}, fmt.Errorf("%s: %w", source.Name(), err)
		}
	}
	return caveatsOf(sources...), buffered.Flush()
}

func writeEvent(w io.Writer, record *eventlog.Record) error {
	from := eventOrigin{File: record.File, Line: record.Line}
	if record.Timed {
		from.Time = time.Unix(0, record.Time).UTC()
	}
	var both bytes.Buffer
	encoder := terminal.NewJSONEncoder(&both)
	if err := errors.Join(encoder.Encode(record.Event), encoder.Encode(from)); err != nil {
		return err
	}
	// The two objects become one.
	_, err := w.Write(bytes.Replace(both.Bytes(), []byte("}\n{"), []byte(","), 1))
	return err
}
