package check

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
)

// This file recognises the formats. Each has its logic in a file of its own.

// judgeByKind judges one file, whose text starts with head and is still unread.
func (r *Run) judgeByKind(ctx context.Context, j *job, head []byte, text *bufio.Reader, result *Result) {
	switch log := r.asLog(j.input, head); {
	case log != nil:
		log.unread = text
		r.judgeLog(ctx, log, result)
	case eventlog.IsProtocol(head):
		r.protocol(ctx, &historySource{input: j.input, unread: text}, result)
	default:
		r.client(ctx, j, text, result)
	}
}

// sources recognises the files of one run. A source may span several of them.
func (r *Run) sources(ctx context.Context, paths []string) (sources []Source, err error) {
	var logs, empty []*logFile
	for _, path := range paths {
		in := r.start(newInput(path)).input
		text, stop := in.open(ctx)
		head, err := headOf(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		// A pipe can be opened only once, so it stays open until ctx ends.
		var unread io.Reader
		if !in.regular {
			unread = text
		}
		if log := r.asLog(in, head); log != nil {
			log.unread, logs = unread, append(logs, log)
		} else if len(head) == 0 {
			empty = append(empty, &logFile{input: in, unread: unread, origin: originOf(in, head)})
		} else {
			sources = append(sources, &historySource{input: in, unread: unread, merged: true, unrecognised: !eventlog.IsProtocol(head)})
		}
		if in.regular {
			stop()
		}
	}
	// A log that has just been rotated ends in an empty file.
	for _, file := range empty {
		if slices.ContainsFunc(logs, func(other *logFile) bool { return other.log == file.log }) {
			logs = append(logs, file)
		} else {
			sources = append(sources, &historySource{input: file.input, unread: file.unread, merged: true})
		}
	}
	logSources, err := r.logSources(ctx, logs, len(sources) > 0)
	return append(sources, logSources...), err
}
