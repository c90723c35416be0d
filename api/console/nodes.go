package console

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/maruel/natural"

	"muster/internal/inspection/report"
	"muster/internal/inspection/search"
	"muster/internal/node/summary"
	"muster/internal/platform/csvdoc"
	"muster/internal/platform/fault"
)

const nodesOnAPage = 100

// column is one that the list can be sorted by.
type column struct {
	key, title string
	of         func(*report.Node) string
}

var verdictOrder = []summary.Verdict{summary.Fail, summary.Unknown, summary.Warn, summary.Pass}

var columns = []column{
	{"name", "Name", func(n *report.Node) string { return n.Label() }},
	{"verdict", "Verdict", func(n *report.Node) string { return strconv.Itoa(slices.Index(verdictOrder, n.Verdict)) }},
	{"rack", "Rack", func(n *report.Node) string { return n.Rack }},
	{"model", "Model", func(n *report.Node) string { return n.Model }},
	{"serial", "Serial", func(n *report.Node) string { return n.Serial }},
	{"state", "Inspection", func(n *report.Node) string { return string(n.State) }},
}

// heading is a column's, with the link that sorts by it.
type heading struct {
	Key, Title, Link string
	Order            string // as aria-sort has it
}

type nodesData struct {
	nodeList
	Filter   filter
	Sort     string
	Problem  string // with the filter
	Verdicts []summary.Verdict
	Headings []heading
	Nodes    []*report.Node
	Pager    pager
}

func (ui *Console) nodes(c *gin.Context) (page, error) {
	d := nodesData{Filter: queryFilter(c), Sort: c.Query("sort"), Verdicts: verdictOrder}
	p := page{template: "nodes", Title: "Nodes", Section: "nodes", Refresh: slowly, Data: &d}
	p.Command = d.Filter.command("node", "list", "--columns", "name,verdict,rack,model,serial,inspection,maintenance")
	if d.Filter.Get("cause") != "" {
		p.Command = d.Filter.command("report")
	}
	list, err := ui.listOf(c.Request.Context(), d.Filter, d.Sort)
	if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.NotFound {
		d.Problem = err.Error() // The form stays, so that it can be corrected.
		return p, nil
	}
	if err != nil {
		return p, err
	}
	d.nodeList = list
	d.Nodes, d.Pager = pageOf(c, list.all, nodesOnAPage)
	for _, col := range columns {
		h := heading{Key: col.key, Title: col.title, Link: d.Filter.Link("/ui/nodes", "sort", col.key)}
		switch {
		case d.Sort == col.key || d.Sort == "" && col.key == "name":
			h.Order = "ascending"
			h.Link = d.Filter.Link("/ui/nodes", "sort", "-"+col.key)
		case d.Sort == "-"+col.key:
			h.Order = "descending"
		}
		d.Headings = append(d.Headings, h)
	}
	return p, nil
}

// modelsOf returns those to suggest.
func modelsOf(nodes []report.Node) []string {
	const mostModels = 50
	models := map[string]bool{}
	for i := range nodes {
		if nodes[i].Model != "" && len(models) < mostModels {
			models[nodes[i].Model] = true
		}
	}
	return slices.Sorted(maps.Keys(models))
}

// sorted orders nodes by a column's key, or backwards after a minus. They are in the order of their names already.
func sorted(nodes []report.Node, by string) []*report.Node {
	key, backwards := strings.CutPrefix(by, "-")
	col := columns[max(0, slices.IndexFunc(columns, func(c column) bool { return c.key == key }))]
	// Most columns have few values, so only those are sorted.
	groups := map[string][]*report.Node{}
	var values []string
	for i := range nodes {
		value := col.of(&nodes[i])
		if groups[value] == nil {
			values = append(values, value)
		}
		groups[value] = append(groups[value], &nodes[i])
	}
	slices.SortFunc(values, natural.Compare)
	if backwards {
		slices.Reverse(values)
	}
	ordered := make([]*report.Node, 0, len(nodes))
	for _, value := range values {
		ordered = append(ordered, groups[value]...)
	}
	return ordered
}

func (ui *Console) nodesAsCSV(c *gin.Context) error {
	list, err := ui.listOf(c.Request.Context(), queryFilter(c), c.Query("sort"))
	if err != nil {
		return err
	}
	rows := [][]string{{"name", "uuid", "verdict", "rack", "model", "serial", "inspection", "maintenance", "causes"}}
	for _, n := range list.all {
		var causes []string
		for _, cause := range n.Causes() {
			causes = append(causes, cause.Cause)
		}
		rows = append(rows, []string{n.Name, n.UUID, string(n.Verdict), n.Rack, n.Model, n.Serial, string(n.State), strconv.FormatBool(n.Maintenance), strings.Join(causes, "; ")})
	}
	offerFile(c, "nodes.csv", "text/csv")
	return csvdoc.Write(c.Writer, rows)
}

type findData struct {
	Matches []search.Match
	More    int
	Pager   pager
}

func (ui *Console) find(c *gin.Context) (page, error) {
	text := strings.TrimSpace(c.Query("text"))
	if text == "" {
		return page{redirect: "/ui/nodes"}, nil
	}
	found, err := ui.Search.Find(c.Request.Context(), text)
	d := findData{More: found.More}
	d.Matches, d.Pager = pageOf(c, found.Matches, nodesOnAPage)
	return page{template: "find", Title: "Find", Section: "nodes", Search: text, Command: command("find", text), Data: d}, err
}
