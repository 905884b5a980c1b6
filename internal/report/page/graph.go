package page

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/mattn/go-runewidth"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

const (
	maxDrawnEdges = 16
	vertexRadius  = 27
	margin        = 70
	// bow is how far an edge curves, for its length, so that two may join one pair.
	bow = 0.16
)

// drawing is a wait-for graph laid out on a circle. Points are complex numbers.
type drawing struct {
	ViewBox  string
	Width    int
	Vertices []vertex
	Arrows   []arrow
	Omitted  int
}

type vertex struct {
	X, Y    int
	Name    spec.Txn
	Label   string
	OnCycle bool
}

type arrow struct {
	spec.Edge
	Path, Label string
	X, Y        int
}

func draw(graph spec.Graph) drawing {
	d := drawing{Omitted: max(0, len(graph)-maxDrawnEdges)}
	graph = graph[:len(graph)-d.Omitted]
	var names []spec.Txn
	for _, e := range graph {
		for _, name := range []spec.Txn{e.Waiter, e.Blocker} {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	radius := max(130, 30*float64(len(names)))
	at := func(name spec.Txn) complex128 {
		return cmplx.Rect(radius, math.Pi+2*math.Pi*float64(slices.Index(names, name))/float64(len(names)))
	}
	top := 0.0
	for _, name := range names {
		onCycle := slices.ContainsFunc(graph, func(e spec.Edge) bool { return e.OnCycle && e.Waiter == name })
		x, y := round(at(name))
		d.Vertices, top = append(d.Vertices, vertex{x, y, name, shorten(string(name), 7), onCycle}), max(top, math.Abs(float64(y)))
	}
	parallel := map[[2]spec.Txn]float64{}
	for _, e := range graph {
		pair := [2]spec.Txn{e.Waiter, e.Blocker}
		parallel[pair]++
		d.Arrows = append(d.Arrows, curve(e, at(e.Waiter), at(e.Blocker), bow*parallel[pair]))
	}
	halfWidth, halfHeight := int(radius)+margin, int(top)+margin
	d.Width, d.ViewBox = 2*halfWidth, fmt.Sprint(-halfWidth, -halfHeight, 2*halfWidth, 2*halfHeight)
	return d
}

func curve(e spec.Edge, from, to complex128, bend float64) arrow {
	control := (from+to)/2 + (to-from)*complex(0, -bend)
	rim := func(centre complex128) string {
		x, y := round(centre + cmplx.Rect(vertexRadius+3, cmplx.Phase(control-centre)))
		return fmt.Sprint(x, y)
	}
	cx, cy := round(control)
	a := arrow{
		Edge: e, Path: fmt.Sprintf("M %s Q %d %d %s", rim(from), cx, cy, rim(to)),
		Label: shorten(string(e.Lock), 14) + " at " + shorten(string(e.Node), 8),
	}
	// Short of the middle, so that it clears the label of an edge coming back.
	const along = 0.4
	a.X, a.Y = round((1-along)*(1-along)*from + 2*along*(1-along)*control + along*along*to)
	return a
}

func round(point complex128) (x, y int) {
	return int(math.Round(real(point))), int(math.Round(imag(point)))
}

// shorten keeps the end of a name, where names tend to differ.
func shorten(name string, width int) string {
	name = terminal.Text(name)
	if excess := runewidth.StringWidth(name) - width; excess > 0 {
		return runewidth.TruncateLeft(name, excess+1, "…")
	}
	return name
}
