package isolation

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/spec"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"text": terminal.Text[string], "word": verdictWord, "ring": drawRing, "rows": drawRows, "shown": shownEdges}
	return template.Must(template.New("").Funcs(functions).Parse(pageSource))
})

// WriteHTML writes a page that gives the verdict at each level and draws each anomaly. It has no scripts and loads nothing.
func (r Result) WriteHTML(w io.Writer, title string) error {
	type levelRow struct {
		Level   Level
		Verdict spec.Verdict
	}
	page := struct {
		Result
		Title  string
		Levels []levelRow
	}{Result: r, Title: title}
	for level, verdict := range r.verdicts {
		page.Levels = append(page.Levels, levelRow{Level(level), verdict})
	}
	return pageTemplate().Execute(w, page)
}

func verdictWord(verdict spec.Verdict) string {
	if verdict == spec.Undecided {
		return "undecided"
	}
	return verdict.String()
}

// The most edges in a drawing, and the most transactions or edges in a table.
const drawnEdges, shownRows = 10, 200

func shownEdges(cycle []Edge) []Edge { return cycle[:min(len(cycle), shownRows)] }

type point struct{ X, Y float64 }

func (p point) String() string { return fmt.Sprintf("%.1f %.1f", p.X, p.Y) }

// toward returns the point at a distance from p in the direction of target.
func (p point) toward(target point, distance float64) point {
	scale := distance / math.Hypot(target.X-p.X, target.Y-p.Y)
	return point{p.X + scale*(target.X-p.X), p.Y + scale*(target.Y-p.Y)}
}

// arrow is an edge of a drawing, with the node that it leaves.
type arrow struct {
	Edge
	Node, Label point
	Path, Text  string
}

// drawRing lays a cycle out clockwise around the origin. The end of a long one becomes one edge.
func drawRing(cycle []Edge) []arrow {
	const radius, nodeRadius, labelLength, letterWidth = 105, 22, 8, 8
	if len(cycle) > drawnEdges {
		rest := Edge{From: cycle[drawnEdges-1].From, Kind: "more", Key: fmt.Sprint(len(cycle)-drawnEdges+1, " edges")}
		cycle = append(slices.Clone(cycle[:drawnEdges-1]), rest)
	}
	around := func(turn, distance float64) point {
		angle := 2 * math.Pi * turn / float64(len(cycle))
		return point{-distance * math.Cos(angle), -distance * math.Sin(angle)}
	}
	arrows := make([]arrow, len(cycle))
	for i, edge := range cycle {
		turn := float64(i)
		from, bend, to := around(turn, radius), around(turn+0.5, 1.25*radius), around(turn+1, radius)
		middle := point{(from.X + 2*bend.X + to.X) / 4, (from.Y + 2*bend.Y + to.Y) / 4}
		key := []rune(edge.Key)
		if len(key) > labelLength {
			key = append(key[:labelLength-1], '…')
		}
		// A label stands outside its edge, and further out at the sides, since it is wide.
		text, outward := strings.TrimSpace(edge.Kind+" "+string(key)), around(turn+0.5, 1)
		label := point{middle.X + outward.X*float64(12+letterWidth/2*len([]rune(text))), middle.Y + outward.Y*18}
		arrows[i] = arrow{
			Edge: edge, Node: from, Label: label, Text: text,
			Path: fmt.Sprintf("M%v Q%v %v", from.toward(bend, nodeRadius), bend, to.toward(bend, nodeRadius+3)),
		}
	}
	return arrows
}

// row is a transaction, with a bar from its call to its return, in percent of the width.
type row struct {
	Witness
	Left, Width float64
}

// drawRows keeps the order of the calls and returns, but spaces them evenly.
func drawRows(txns []Witness) []row {
	txns = txns[:min(len(txns), shownRows)]
	var times []int64
	end := func(t Witness) int64 {
		if t.Status == Info {
			return math.MaxInt64
		}
		return max(t.call, t.ret)
	}
	for _, t := range txns {
		times = append(times, t.call, end(t))
	}
	times = slices.Compact(slices.Sorted(slices.Values(times)))
	step := 100 / float64(len(times))
	rows := make([]row, len(txns))
	for i, t := range txns {
		first, last := slices.Index(times, t.call), slices.Index(times, end(t))
		rows[i] = row{t, step * float64(first), step * (float64(last-first) + 0.8)}
	}
	return rows
}
