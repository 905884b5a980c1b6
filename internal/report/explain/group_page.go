package explain

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/report/layout"
)

//go:embed groups.html
var pageSource string

// colours tell the commonest shapes apart, also for the colour-blind. The rest share the last.
var colours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a929c"}

type pageEntry struct {
	*Deadlock
	Title, Period, Source, Colour string
	Steps                         []layout.Step
}

// WriteHTML writes one self-contained page, with a chart of the shapes over time and an entry for each.
func (g *Groups) WriteHTML(out io.Writer) error {
	groups := g.commonestFirst()
	entries := make([]pageEntry, len(groups))
	for i, entry := range groups {
		entries[i] = pageEntry{entry.example, entry.title(), entry.period(), entry.source(), colourOf(i), entry.example.compactSteps()}
	}
	return layout.Page(pageSource).Execute(out, struct {
		Title   string
		Chart   *chart
		Entries []pageEntry
	}{g.Counts(), newChart(groups), entries})
}

func colourOf(rank int) string { return colours[min(rank, len(colours)-1)] }

// The plot's place in the chart, whose view box is 1000 by 260.
const (
	plotLeft, plotWidth = 50.0, 930.0
	plotTop, plotHeight = 10.0, 220.0
	maxColumns          = 90
	timeLabels          = 5
)

// columnPeriods are the spans of time that a column may stand for, in seconds.
var columnPeriods = []int64{1, 5, 15, 60, 5 * 60, 15 * 60, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400, 3650 * 86400}

// chart is a stacked bar chart of deadlocks over time.
type chart struct {
	Bars        []bar
	Counts      []tick
	Times       []tick
	Period      string
	WithoutTime int
}

type bar struct {
	X, Y, Width, Height float64
	Colour, Title       string
}

type tick struct {
	At    float64
	Label string
}

// newChart returns nil if no deadlock has a time.
func newChart(groups []*group) *chart {
	c := new(chart)
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, g := range groups {
		if c.WithoutTime += g.count - len(g.times); len(g.times) > 0 {
			first, last = min(first, g.first.time.Unix()), max(last, g.last.time.Unix())
		}
	}
	if first > last {
		return nil
	}
	period := columnPeriods[slices.IndexFunc(columnPeriods, func(period int64) bool { return (last-first)/period < maxColumns })]
	first = time.Unix(first, 0).Truncate(time.Duration(period) * time.Second).Unix()
	c.Period = ageWords(time.Duration(period) * time.Second)
	// counts has a row for each column, with a count for each colour.
	counts := make([][]int, max((last-first)/period+1, 2*timeLabels))
	for column := range counts {
		counts[column] = make([]int, len(colours))
	}
	totals := make([]int, len(counts))
	for rank, g := range groups {
		for _, at := range g.times {
			counts[(at-first)/period][min(rank, len(colours)-1)]++
			totals[(at-first)/period]++
		}
	}
	highest := slices.Max(totals)
	highest += highest % 2 // The line in the middle then marks a whole number.
	for _, count := range []int{0, highest / 2, highest} {
		c.Counts = append(c.Counts, tick{plotTop + plotHeight*(1-float64(count)/float64(highest)), fmt.Sprint(count)})
	}
	width := plotWidth / float64(len(counts))
	for column, stack := range counts {
		x, y, start := plotLeft+width*float64(column), plotTop+plotHeight, time.Unix(first+int64(column)*period, 0).UTC().Format(time.DateTime)
		if column%(len(counts)/timeLabels) == 0 && column/(len(counts)/timeLabels) < timeLabels {
			c.Times = append(c.Times, tick{x, start})
		}
		for rank, count := range stack {
			if count > 0 {
				height := plotHeight * float64(count) / float64(highest)
				y -= height
				c.Bars = append(c.Bars, bar{x, y, 0.9 * width, height, colours[rank], layout.Plural(count, "deadlock") + " from " + start})
			}
		}
	}
	return c
}
