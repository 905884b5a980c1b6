package mirror

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unique"

	"github.com/lockstep/lockstep/model"
	"github.com/lockstep/lockstep/model/value"
)

// maxDumpLine bounds the text of one state.
const maxDumpLine = 64 << 20

type (
	stateFunc = func(id int64, initial bool, variables value.State)
	edgeFunc  = func(from, to int64, action string)
)

// explored is the explorer's graph of a model.
func explored(ctx context.Context, m model.Explorable, options model.Options) source {
	return func(state stateFunc, edge edgeFunc) error {
		return m.Walk(ctx, options, func(node model.Node) error {
			if node.Variables == nil {
				return errors.New("the model has no Variables to compare with the spec's")
			}
			state(int64(node.ID), node.Initial, node.Variables)
			for _, e := range node.Edges {
				edge(int64(node.ID), int64(e.To), e.Action)
			}
			return nil
		})
	}
}

// dumped is the graph in a file that TLC wrote with -dump dot,actionlabels.
func dumped(ctx context.Context, path string) source {
	return func(state stateFunc, edge edgeFunc) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return readDump(ctx, file, state, edge)
	}
}

// readDump follows tlc2.util.DotStateWriter, which writes these lines:
//
//	12 [label="/\\ x = 0\n/\\ y = \"a\"",style = filled]   a first state
//	12 -> -7 [label="Act",color="black",fontcolor="black"];   each step generated, repeats included
//	-7 [label="..."];                                         a new state, after the edge to it
//	12 -> 12 [style="dashed"];                                stuttering, if liveness is checked
//
// TLC 1.8.0 adds an action's arguments to its label, as in "Act(p1)", and repeats a
// new state's label as its tooltip.
// The other lines are layout, and start with no number.
func readDump(ctx context.Context, r io.Reader, state stateFunc, edge edgeFunc) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxDumpLine)
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		line := lines.Text()
		if strings.IndexAny(line, "-0123456789") != 0 || isStuttering(line) {
			continue
		}
		if err := readDumpLine(line, state, edge); err != nil {
			return fmt.Errorf("line %d of TLC's graph: %w", number, err)
		}
	}
	return errors.Join(lines.Err(), ctx.Err())
}

func isStuttering(line string) bool {
	_, attributes, _ := strings.Cut(line, " [")
	return strings.HasPrefix(attributes, `style="dashed"`)
}

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")

func readDumpLine(line string, state stateFunc, edge edgeFunc) error {
	ids, rest, _ := strings.Cut(line, ` [label="`)
	first, second, isEdge := strings.Cut(ids, " -> ")
	id, err := strconv.ParseInt(first, 10, 64)
	if err != nil {
		return err
	}
	if isEdge {
		to, err := strconv.ParseInt(second, 10, 64)
		action, _, _ := strings.Cut(rest, `"`)
		action, _, _ = strings.Cut(action, "(")
		edge(id, to, unique.Make(action).Value())
		return err
	}
	label, initial := strings.CutSuffix(rest, `",style = filled]`)
	// A quotation mark inside the label has a backslash before it.
	label, _, _ = strings.Cut(label, `",tooltip="`)
	variables, err := value.ParseState(unescape.Replace(strings.TrimSuffix(label, `"];`)))
	state(id, initial, variables)
	return err
}
