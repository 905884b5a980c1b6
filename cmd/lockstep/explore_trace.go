package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/story"
	"github.com/lockstep/lockstep/model/value"
)

// traceText draws a trace as a message sequence if its model narrates, and
// otherwise lists its steps.
func traceText(trace model.Trace) string {
	var text strings.Builder
	if slices.ContainsFunc(trace.Moves, func(m model.Move) bool { return len(m.Lines) > 0 }) {
		drawTrace(&text, trace)
	} else {
		listTrace(&text, trace)
	}
	return text.String()
}

func drawTrace(text *strings.Builder, trace model.Trace) {
	var lines []story.Line
	for i, move := range trace.Moves {
		if trace.Loop != nil && i == *trace.Loop {
			lines = append(lines, story.Line{Text: fmt.Sprint("step ", i+1, " begins a loop")})
		}
		if lines = append(lines, move.Lines...); len(move.Lines) == 0 {
			lines = append(lines, story.Line{Text: move.Description})
		}
	}
	if trace.Loop != nil {
		lines = append(lines, story.Line{Text: loopText(trace)})
	}
	_ = story.Draw(text, lines) // A strings.Builder never fails.
	if last := trace.Moves[len(trace.Moves)-1].After; last != nil {
		fmt.Fprintln(text, "\nin the end")
		listChanges(text, "  ", nil, last)
	}
}

func listTrace(text *strings.Builder, trace model.Trace) {
	const indent = "       "
	before := trace.Start
	if before != nil {
		fmt.Fprintln(text, "     at first")
		listChanges(text, indent, nil, before)
	}
	for i, move := range trace.Moves {
		fmt.Fprintf(text, "%3d. %s\n", i+1, terminal.Text(move.Description))
		listChanges(text, indent, before, move.After)
		before = move.After
	}
	if trace.Loop != nil {
		fmt.Fprintln(text, "    ", loopText(trace))
	}
}

func loopText(trace model.Trace) string {
	if *trace.Loop == len(trace.Moves) {
		return "nothing more need ever happen"
	}
	return fmt.Sprintf("steps %d to %d repeat for ever", *trace.Loop+1, len(trace.Moves))
}

func listChanges(text *strings.Builder, indent string, before, after value.State) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] {
			fmt.Fprintf(text, "%s%s = %s\n", indent, name, terminal.Text(after[name]))
		}
	}
}
