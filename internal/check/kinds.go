package check

import (
	"bufio"
	"context"
	"fmt"

	"github.com/lockstep/lockstep/internal/format/eventlog"
)

// This file recognises the formats. Each has its logic in a file of its own.

// judgeByKind judges one file, whose text starts with head and is still unread.
func (r *Run) judgeByKind(ctx context.Context, j *job, head []byte, text *bufio.Reader, result *Result) {
	switch {
	case eventlog.IsProtocol(head):
		r.protocol(ctx, &historySource{input: j.input, unread: text}, result)
	default:
		r.client(ctx, j, text, result)
	}
}

// sources recognises the files of one run. A source may span several of them.
func (r *Run) sources(ctx context.Context, paths []string) (sources []Source, err error) {
	for _, path := range paths {
		in := r.start(newInput(path)).input
		text, stop := in.open(ctx)
		head, err := headOf(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		source := &historySource{input: in, merged: true, unrecognised: !eventlog.IsProtocol(head)}
		if in.regular {
			stop()
		} else {
			// A pipe can be opened only once, so it stays open until ctx ends.
			source.unread = text
		}
		sources = append(sources, source)
	}
	return sources, nil
}
