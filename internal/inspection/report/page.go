package report

import (
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html body.html
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "action": unknownAction}).ParseFS(files, "*.html"))

// view is a report with the nodes whose findings are to be listed.
type view struct {
	Report
	Shown []Node
}

func unknownAction(n Node) string {
	_, action := n.WhyUnknown()
	return action
}

// WritePage writes the report as one HTML page that loads nothing, to print or to send.
func (r Report) WritePage(w io.Writer) error {
	return templates.ExecuteTemplate(w, "page.html", view{Report: r, Shown: r.ToAttend()})
}

// Body is what that page shows, for another page to hold. It lists the findings of the given nodes only.
func (r Report) Body(shown []Node) (template.HTML, error) {
	var body strings.Builder
	err := templates.ExecuteTemplate(&body, "body.html", view{Report: r, Shown: shown})
	return template.HTML(body.String()), err //nolint:gosec // html/template has escaped it
}

// ToAttend returns the nodes of which there is more to say than that they pass.
func (r Report) ToAttend() []Node {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(n Node) bool { return !n.NeedsAttention() })
}

// Passed returns the labels of the other nodes.
func (r Report) Passed() (labels []string) {
	for _, n := range r.Nodes {
		if !n.NeedsAttention() {
			labels = append(labels, n.Label())
		}
	}
	return labels
}
