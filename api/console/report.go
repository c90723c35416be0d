package console

import (
	"html/template"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/inspection/report"
	"muster/internal/platform/csvdoc"
)

const serversOnAPage = 50

type reportData struct {
	Filter    filter
	RMA       string // "true" or empty, as the parameter
	FleetSize int
	Body      template.HTML
	Pager     pager
}

func (ui *Console) askedReport(c *gin.Context) (report.Report, int, error) {
	forVendor, err := api.QueryBool(c, "rma", false)
	if err != nil {
		return report.Report{}, 0, err
	}
	made, size, err := ui.reportOf(c.Request.Context(), queryFilter(c))
	if forVendor {
		made = made.OnlyVendors()
	}
	return made, size, err
}

func (ui *Console) report(c *gin.Context) (page, error) {
	made, size, err := ui.askedReport(c)
	if err != nil {
		return page{}, err
	}
	d := &reportData{Filter: queryFilter(c), FleetSize: size}
	p := page{template: "report", Title: "Acceptance report", Section: "report", Command: d.Filter.command("report"), Refresh: slowly, Data: d}
	if made.ForVendor {
		d.RMA = "true"
		p.Title = "Faults to mend"
		p.Command += " --rma"
	}
	made.Racks = racksThatFit(made.Racks)
	var shown []report.Node
	shown, d.Pager = pageOf(c, made.ToAttend(), serversOnAPage)
	d.Body, err = made.Body(shown)
	return p, err
}

func (ui *Console) reportAsPage(c *gin.Context) error {
	made, _, err := ui.askedReport(c)
	if err != nil {
		return err
	}
	offerFile(c, "report.html", "text/html")
	return made.WritePage(c.Writer)
}

func (ui *Console) reportAsCSV(c *gin.Context) error {
	made, _, err := ui.askedReport(c)
	if err != nil {
		return err
	}
	header, rows := made.Sheet()
	offerFile(c, "report.csv", "text/csv")
	return csvdoc.Write(c.Writer, append([][]string{header}, rows...))
}
