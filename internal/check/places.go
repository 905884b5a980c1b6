package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/format/eventlog"
)

// places maps the position of an event in its source, from 1, to its file and
// line. Events on consecutive lines share one entry.
type places struct {
	runs  []lineRun
	files []string
	count int
}

// lineRun starts a run of events on consecutive lines.
type lineRun struct {
	position, line int
	file           int32
}

// add returns the position of the next event.
func (p *places) add(record *eventlog.Record) int {
	p.count++
	if len(p.files) == 0 || p.files[len(p.files)-1] != record.File {
		p.files = append(p.files, record.File)
	} else if last := p.runs[len(p.runs)-1]; record.Line-last.line == p.count-last.position {
		return p.count
	}
	p.runs = append(p.runs, lineRun{p.count, record.Line, int32(len(p.files) - 1)})
	return p.count
}

func (p *places) at(position int) (file string, line int) {
	i, found := slices.BinarySearchFunc(p.runs, position, func(run lineRun, position int) int { return cmp.Compare(run.position, position) })
	if !found {
		i--
	}
	return p.files[p.runs[i].file], p.runs[i].line + position - p.runs[i].position
}

var errEnough = errors.New("the rest is not needed")

// reread passes up to count events to visit again, with their positions, and
// reports whether it could. A pipe can be read again only in part.
func reread(ctx context.Context, source Source, count int, visit func(record *eventlog.Record, position int)) bool {
	position := 0
	return count == 0 || errors.Is(source.Each(ctx, func(record *eventlog.Record) error {
		position++
		if visit(record, position); position == count {
			return errEnough
		}
		return nil
	}), errEnough)
}

// fillTexts reads the text of the events at the positions that are keys of texts.
func fillTexts(ctx context.Context, log *readLog, texts map[int]string) {
	source := log.Source
	if ended, ok := source.(endedSource); ok {
		source = ended.Source
	}
	if history, ok := source.(*historySource); ok {
		history.fillTexts(ctx, &log.places, texts)
		return
	}
	last := 0
	for position := range texts {
		last = max(last, position)
	}
	reread(ctx, source, last, func(record *eventlog.Record, position int) {
		if _, wanted := texts[position]; wanted {
			texts[position] = cmp.Or(record.Text, record.String())
		}
	})
}

// fillTexts parses only the lines that are wanted, which is several times quicker on a long history.
func (s *historySource) fillTexts(ctx context.Context, where *places, texts map[int]string) {
	text, stop := s.open(ctx)
	defer stop()
	reader := eventlog.NewReader(text)
	for _, position := range slices.Sorted(maps.Keys(texts)) {
		var record eventlog.Record
		_, line := where.at(position)
		if reader.SkipTo(line); line == 0 || reader.Next(&record) != nil {
			return
		}
		texts[position] = record.String()
	}
}
