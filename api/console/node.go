package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/internal/hardware/acceptance"
	"muster/internal/inspection/findings"
	"muster/internal/inspection/history"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/platform/fault"
	"muster/internal/processing/policyset"
	"muster/internal/run"
)

// nodeHeader is what every page of a node shows.
type nodeHeader struct {
	report.Node
	Stored node.Node
	Tab    string

	judged verdicts.Detail
}

// IsRunning reports whether an inspection is under way.
func (h nodeHeader) IsRunning() bool { return isOpen(h.State) }

func isOpen(state run.State) bool {
	return state != "" && state != run.Finished && state != run.Errored
}

// UnknownAction says what to do about what is not measured.
func (h nodeHeader) UnknownAction() string {
	_, action := h.WhyUnknown()
	return action
}

func (ui *Console) nodePage(c *gin.Context, tab string, words ...string) (h nodeHeader, p page, err error) {
	ctx := c.Request.Context()
	h.Tab = tab
	h.Node, h.judged, err = ui.Reports.Node(ctx, c.Param("node"))
	h.Stored = h.judged.Stored
	p = page{template: tab, Title: h.Label(), Section: "nodes", Command: command(append(words, h.Label())...)}
	return h, p, err
}

// orNothing takes "not found" for an empty answer, as a node may have had no run.
func orNothing(err error) error {
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

type nodeData struct {
	nodeHeader
	Hardware *acceptance.Hardware // nil if it was never measured
	Cables   []cable
	Health   findings.Node
	Timeline history.Timeline
}

// cable is a NIC with what the plan says of it, or a planned cable whose NIC the node lacks.
type cable struct {
	NIC     acceptance.NIC
	Planned string
	Verdict string // empty if it is not planned
}

const mostEvents = 200

func (ui *Console) node(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	h, p, err := ui.nodePage(c, "node", "show")
	if err != nil {
		return p, err
	}
	d := nodeData{nodeHeader: h}
	if !h.judged.Hardware.Empty() {
		d.Hardware = new(h.judged.Hardware.Hardware())
		d.Cables = cablesOf(h, *d.Hardware)
	}
	d.Health, err = ui.Health.OfNode(ctx, h.UUID)
	if err != nil {
		return p, err
	}
	d.Timeline, err = ui.History.Timeline(ctx, h.UUID, c.Query("run"))
	d.Timeline.Events = d.Timeline.Events[max(0, len(d.Timeline.Events)-mostEvents):]
	p.Data = d
	p.Refresh = slowly
	if h.IsRunning() {
		p.Refresh = quickly
	}
	return p, orNothing(err)
}

func cablesOf(h nodeHeader, hardware acceptance.Hardware) (cables []cable) {
	for _, nic := range hardware.NICs.Items {
		cables = append(cables, cable{NIC: nic})
	}
	for _, planned := range h.judged.Expectations.PlannedCables(acceptance.Subject{Row: h.judged.Row, Hardware: hardware}) {
		i := slices.IndexFunc(cables, func(c cable) bool { return planned.MAC != "" && c.NIC.MAC == planned.MAC })
		if i < 0 {
			i = len(cables)
			cables = append(cables, cable{NIC: acceptance.NIC{Name: planned.NIC}})
		}
		cables[i].Planned = planned.Switch + " " + planned.Port
		cables[i].Verdict = cableVerdict(h, cables[i].NIC)
	}
	return cables
}

func cableVerdict(h nodeHeader, nic acceptance.NIC) string {
	for _, f := range h.Findings { // The worst is first.
		isOfNIC := nic.MAC != "" && f.Serial == nic.MAC || f.Part == "NIC "+nic.Name
		if f.Kind == finding.Cabling && isOfNIC {
			return string(f.Severity)
		}
	}
	isUnjudged := func(gap finding.Gap) bool { return gap.Part == "NIC "+nic.Name }
	if nic.Neighbour.Switch == "" || slices.ContainsFunc(h.NotMeasured, isUnjudged) {
		return "unknown"
	}
	return "pass"
}

type historyData struct {
	nodeHeader
	Runs     []history.PastRun
	From, To string
	Diff     *history.Diff
	Problem  string // why the two runs cannot be compared
}

const mostRuns = 20

func (ui *Console) nodeHistory(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	h, p, err := ui.nodePage(c, "history", "history")
	if err != nil {
		return p, err
	}
	past, err := ui.History.History(ctx, h.UUID, mostRuns)
	d := &historyData{nodeHeader: h, Runs: past.Runs, From: c.Query("from"), To: c.Query("to")}
	p.Data = d
	if h.IsRunning() {
		p.Refresh = slowly // Otherwise it would decode the same reports again and again.
	}
	if err != nil || d.From == "" || d.To == "" {
		return p, orNothing(err)
	}
	p.Command = command("diff", h.Label(), d.From, d.To)
	diff, err := ui.History.Diff(ctx, h.UUID, history.DiffQuery{From: d.From, To: d.To})
	if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.NotFound {
		d.Problem = err.Error()
		return p, nil
	}
	d.Diff = &diff
	return p, err
}

type explainData struct {
	nodeHeader
	Explanation policyset.Explanation
}

func (ui *Console) nodePolicies(c *gin.Context) (page, error) {
	h, p, err := ui.nodePage(c, "explain", "policy", "explain")
	if err != nil {
		return p, err
	}
	explanation, err := ui.Policies.Explain(c.Request.Context(), h.UUID, run.BestSource)
	p.Data = explainData{nodeHeader: h, Explanation: explanation}
	p.Refresh = slowly
	return p, orNothing(err)
}

type logsData struct {
	nodeHeader
	Names   []string
	Shown   history.LogFile
	IsCut   bool
	Problem string
}

const (
	mostLogBytes  = 16 << 20
	mostShownText = 50 << 10 // escaping can make it five times as long
	mostLogFiles  = 200
)

func (ui *Console) nodeLogs(c *gin.Context) (page, error) {
	h, p, err := ui.nodePage(c, "logs", "logs")
	if err != nil {
		return p, err
	}
	d := &logsData{nodeHeader: h}
	p.Data = d
	archive, err := ui.History.RamdiskLogs(c.Request.Context(), h.UUID)
	if err != nil {
		return p, orNothing(err)
	}
	logs, err := history.UnpackLogs(archive, mostLogBytes)
	if err != nil {
		d.Problem = "The logs cannot be shown in full: " + err.Error()
	}
	for i, file := range logs[:min(len(logs), mostLogFiles)] {
		d.Names = append(d.Names, file.Name)
		if i == 0 || file.Name == c.Query("file") {
			d.Shown = file
		}
	}
	if cut := len(d.Shown.Text) - mostShownText; cut > 0 {
		d.IsCut = true
		d.Shown.Text = strings.ToValidUTF8(d.Shown.Text[cut:], "") // The end says what went wrong.
	}
	return p, nil
}
