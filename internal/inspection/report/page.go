package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("report").Funcs(template.FuncMap{"join": strings.Join, "action": unknownAction}).Parse(pageText))

func unknownAction(n Node) string {
	_, action := n.WhyUnknown()
	return action
}

// WritePage writes the report as one HTML page that loads nothing, to print or to send.
func (r Report) WritePage(w io.Writer) error { return page.Execute(w, r) }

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
