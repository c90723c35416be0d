package console

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/internal/inspection/batch"
	"muster/internal/inspection/report"
	"muster/internal/node/summary"
	"muster/internal/processing/policyset"
)

// Limits that keep the page light.
const (
	mostLinkedCells = 1000
	mostCells       = 11000
	mostRacks       = 520
	mostCauses      = 30
)

type overviewData struct {
	report.Report
	Filter    filter
	FleetSize int
	Batches   []batch.Status // that are under way
	Policies  policyset.Status
	Map       []rackMap
	// RacksLeftOut counts those with the least trouble, for which the map has no room.
	RacksLeftOut int
}

// rackMap is a rack with a cell for each node.
type rackMap struct {
	report.Rack
	Link string
	// Linked has the nodes if each cell is a link. Otherwise Cells is their markup.
	Linked []report.Node
	Cells  template.HTML
}

// IsWide reports whether the group is too large for one rack, as the nodes without a rack may be.
func (r rackMap) IsWide() bool { return r.Nodes > 100 }

func (ui *Console) overview(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	d := overviewData{Filter: queryFilter(c)}
	var err error
	d.Report, d.FleetSize, err = ui.reportOf(ctx, d.Filter)
	if err != nil {
		return page{}, err
	}
	d.Causes = d.Causes[:min(len(d.Causes), mostCauses)]
	d.Map = mapOf(d.Report, d.Filter)
	d.RacksLeftOut = len(d.Racks) - len(d.Map)
	d.Batches, err = ui.Batches.Open(ctx)
	if err != nil {
		return page{}, err
	}
	d.Policies, err = ui.Policies.Status(ctx)
	return page{template: "overview", Title: "Overview", Section: "overview", Command: d.Filter.command("report"), Refresh: slowly, Data: d}, err
}

func mapOf(r report.Report, f filter) []rackMap {
	nodes := map[string][]report.Node{}
	cells := map[string]*strings.Builder{}
	for _, rack := range r.Racks {
		cells[rack.Rack] = &strings.Builder{}
	}
	for _, n := range r.Nodes {
		if len(r.Nodes) <= mostLinkedCells {
			nodes[n.Rack] = append(nodes[n.Rack], n)
		} else if cells[n.Rack].Len() < mostCells*len(cellOf[summary.Fail]) {
			cells[n.Rack].WriteString(cellOf[n.Verdict])
		}
	}
	var racks []rackMap
	for _, rack := range racksThatFit(r.Racks) {
		link := f.Link("/ui/nodes", "rack", literal(rack.Rack))
		if rack.Rack == "" && len(r.Racks) > 1 {
			withoutRack := filterOf(f.values)
			withoutRack.values.Add("where", "rack!=*")
			link = withoutRack.Link("/ui/nodes")
		}
		racks = append(racks, rackMap{Rack: rack, Link: link, Linked: nodes[rack.Rack], Cells: template.HTML(cells[rack.Rack].String())}) //nolint:gosec // only cellOf's constants
	}
	return racks
}

// cellOf is as short as can be, as a page has up to ten thousand.
var cellOf = map[summary.Verdict]string{summary.Pass: "<i></i>", summary.Fail: "<i class=f></i>", summary.Warn: "<i class=w></i>", summary.Unknown: "<i class=u></i>"}

// racksThatFit returns the racks in their order, without the least troubled if there are too many.
func racksThatFit(racks []report.Rack) []report.Rack {
	byTrouble := slices.Clone(racks)
	slices.SortStableFunc(byTrouble, func(a, b report.Rack) int { return cmp.Or(b.Fail-a.Fail, b.Unknown+b.Warn-a.Unknown-a.Warn) })
	fits := map[string]bool{}
	cells := 0
	for _, rack := range byTrouble {
		cells += rack.Nodes
		if len(fits) > 0 && (len(fits) == mostRacks || cells > mostCells) {
			break
		}
		fits[rack.Rack] = true
	}
	return slices.DeleteFunc(slices.Clone(racks), func(rack report.Rack) bool { return !fits[rack.Rack] })
}
