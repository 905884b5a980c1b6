package layout

import (
	_ "embed"
	"html/template"

	"github.com/lockstep/lockstep/internal/base/terminal"
)

//go:embed page.html
var frame string

// Page parses the template of a self-contained page. It may use the templates "head",
// which takes nothing, and "cycle", which takes a list of Steps.
func Page(source string) *template.Template {
	functions := template.FuncMap{"text": terminal.Text[string], "count": terminal.Count[int], "plural": Plural}
	return template.Must(template.Must(template.New("page").Funcs(functions).Parse(frame)).Parse(source))
}
