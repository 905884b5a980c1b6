package inspect

import (
	_ "embed"
	"io"
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/base/terminal"
	"github.com/lockstep/lockstep/internal/report/layout"
)

// Text is the report for a terminal.
func (r *Report) Text() string {
	var text layout.Text
	writeNotes := func(notes []note) {
		for _, n := range notes {
			text.Paragraph(n.Label, n.Text)
			for _, statement := range n.Statements {
				text.Line("           ", statement)
			}
		}
	}
	for _, s := range r.Servers {
		text.Line(s.Name, "  ", s.Address, "  ", s.Status())
	}
	for _, f := range r.findings() {
		text.Line()
		text.Line(f.Title)
		if len(f.Cycle) > 0 {
			text.Cycle(f.Cycle)
		}
		for _, line := range f.Lines {
			text.Line("  ", line)
		}
		writeNotes(f.Notes)
	}
	if notes := r.notes(); len(notes) > 0 {
		text.Line()
		writeNotes(notes)
	}
	text.Line()
	return text.String() + terminal.Paint(r.Verdict, r.headline()) + ": " + r.conclusion() + "\n"
}

//go:embed report.html
var pageSource string

// WriteHTML writes the report as one self-contained page, which reloads itself after
// refresh unless that is zero.
func (r *Report) WriteHTML(out io.Writer, refresh time.Duration) error {
	return layout.Page(pageSource).Execute(out, struct {
		*Report
		Headline, Conclusion string
		Findings             []finding
		Notes                []note
		RefreshSeconds       int
	}{r, r.headline(), r.conclusion(), r.findings(), r.notes(), int(math.Ceil(refresh.Seconds()))})
}
