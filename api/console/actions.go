package console

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/internal/inspection"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/selection"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
	"muster/internal/run"
)

// action is something that is done to nodes. It is shown first, and then done to exactly those that were shown.
type action struct {
	// Verb fits before "12 nodes".
	Verb string
	// Effect says what will happen.
	Effect string
	// Reason is "required" or "optional" if the form asks for one.
	Reason string

	words []string // of the command
	done  string   // fits before "12 nodes"
	// whyNot says why a node is left out, or is "".
	whyNot func(t target, n report.Node) string
	// do is nil for an inspection, which may become a batch.
	do func(ui *Console, ctx context.Context, t target, n report.Node, reason string) error
}

var actions = map[string]action{
	"inspect": {
		Verb: "Reboot and inspect", Effect: "Each machine is switched off, booted from the network, and switched off again. No disk is written to.",
		words: []string{"inspect"}, done: "Started the inspection of",
		whyNot: func(t target, n report.Node) string {
			// As on the command line, maintenance spares a node only from a selection.
			return node.WhyNotBooted(n.ProvisionState, n.Maintenance && !t.IsSingle())
		},
	},
	"read": {
		Verb: "Read the BMCs of", Effect: "No machine is switched, so this is safe on one in service. Nodes without a Redfish BMC are skipped.",
		words: []string{"inspect", "--method", "bmc"}, done: "Started reading the BMCs of",
		whyNot: func(target, report.Node) string { return "" },
	},
	"abort": {
		Verb: "Abort the inspection of", Effect: "A machine that Muster has booted is switched off. Its earlier findings stand.",
		words: []string{"abort"}, done: "Aborted the inspection of",
		whyNot: func(_ target, n report.Node) string {
			return unless(n.State == run.Starting || n.State == run.Waiting, "it has no inspection that is starting or waiting")
		},
		do: func(ui *Console, ctx context.Context, _ target, n report.Node, _ string) error {
			r, err := ui.Inspections.Abort(ctx, n.UUID)
			if why := inspection.WhyNotAborted(r); err == nil && why != "" {
				return fault.Conflict.Errorf("%s", why)
			}
			return err
		},
	},
	"accept": {
		Verb: "Accept the findings of", Effect: "They no longer count for the verdict, and leave the vendor's list, until what is found changes.", Reason: "required",
		words: []string{"accept", "--reason", "WHY"}, done: "Accepted the findings of",
		whyNot: func(t target, n report.Node) string {
			return unless(t.FindingsOf(n) != nil, "it has no finding to accept")
		},
		do: func(ui *Console, ctx context.Context, t target, n report.Node, reason string) error {
			_, err := ui.Reports.Verdicts.Accept(ctx, n.UUID, verdicts.Accept{Reason: reason, Findings: t.choiceOf(n)})
			return err
		},
	},
	"withdraw": {
		Verb: "Withdraw the acceptances of", Effect: "The findings count for the verdict again.",
		words: []string{"accept", "--withdraw"}, done: "Withdrew the acceptances of",
		whyNot: func(t target, n report.Node) string {
			return unless(t.FindingsOf(n) != nil, "it has no accepted finding")
		},
		do: func(ui *Console, ctx context.Context, t target, n report.Node, _ string) error {
			_, err := ui.Reports.Verdicts.Withdraw(ctx, n.UUID, t.choiceOf(n))
			return err
		},
	},
	"maintenance-on": {
		Verb: "Turn maintenance on for", Effect: "Selections and batches then reboot none of them.", Reason: "optional",
		words: []string{"node", "maintenance", "on"}, done: "Turned maintenance on for",
		whyNot: func(_ target, n report.Node) string { return unless(!n.Maintenance, "it is in maintenance already") },
		do: func(ui *Console, ctx context.Context, _ target, n report.Node, reason string) error {
			return ui.Nodes.SetMaintenance(ctx, n.UUID, true, reason)
		},
	},
	"maintenance-off": {
		Verb: "Turn maintenance off for", Effect: "Selections and batches may then reboot them.",
		words: []string{"node", "maintenance", "off"}, done: "Turned maintenance off for",
		whyNot: func(_ target, n report.Node) string { return unless(n.Maintenance, "it is not in maintenance") },
		do: func(ui *Console, ctx context.Context, _ target, n report.Node, _ string) error {
			return ui.Nodes.SetMaintenance(ctx, n.UUID, false, "")
		},
	},
}

func unless(holds bool, reason string) string {
	if holds {
		return ""
	}
	return reason
}

// target is an action with the nodes that it is for.
type target struct {
	action
	Name    string // of the action
	Filter  filter
	Finding string // the ID of the only one to accept or withdraw
	Nodes   []report.Node
	LeftOut groups
	// Changed says that the nodes are no longer those that the last page showed.
	Changed bool
}

func targetOf(fleet *report.Fleet, parameters url.Values) (target, error) {
	t := target{Name: parameters.Get("do"), Filter: filterOf(parameters), Finding: parameters.Get("finding")}
	var isKnown bool
	t.action, isKnown = actions[t.Name]
	if !isKnown {
		return t, fault.Invalid.Errorf("there is no action %.40q", t.Name)
	}
	made, err := fleet.Report(t.Filter.request())
	for _, n := range made.Nodes {
		if reason := t.whyNot(t, n); reason != "" {
			t.LeftOut.add(reason, n.Label())
		} else {
			t.Nodes = append(t.Nodes, n)
		}
	}
	return t, err
}

// IsSingle reports whether one node was named by itself.
func (t target) IsSingle() bool {
	named := t.Filter.values["node"]
	return len(named) == 1 && !selection.IsGlob(named[0])
}

// IsBatch reports whether the action starts a batch.
func (t target) IsBatch() bool { return t.do == nil && !t.IsSingle() }

// FindingsOf returns those that the action accepts or withdraws. A filter by cause leaves a node's other findings alone.
func (t target) FindingsOf(n report.Node) (chosen []report.Finding) {
	cause := t.Filter.Get("cause")
	for _, f := range n.Findings {
		changes := t.Name == "accept" && f.Accepted == nil || t.Name == "withdraw" && f.Accepted != nil
		if changes && (t.Finding == "" || t.Finding == f.ID) && (cause == "" || strings.EqualFold(cause, f.Cause)) {
			chosen = append(chosen, f)
		}
	}
	return chosen
}

func (t target) choiceOf(n report.Node) (ids finding.Choice) {
	for _, f := range t.FindingsOf(n) {
		ids = append(ids, f.ID)
	}
	return ids
}

// Digest stands for all that the action would touch. A list of 10,000 nodes would make the page too heavy.
func (t target) Digest() string {
	var touched []string
	for _, n := range t.Nodes {
		touched = append(append(touched, n.UUID), t.choiceOf(n)...)
	}
	return digestOf(touched)
}

func digestOf(touched []string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(touched, " "))))
}

// Shown returns the nodes that the page has room for.
func (t target) Shown() []report.Node {
	const mostListed = 200
	return t.Nodes[:min(len(t.Nodes), mostListed)]
}

// Back is the page to return to.
func (t target) Back() string {
	if t.IsSingle() {
		return nodeLink(t.Filter.Get("node"))
	}
	return t.Filter.Link("/ui/nodes", "node", "")
}

func (t target) page() page {
	p := page{template: "act", Title: t.Verb + " " + countOfNodes(len(t.Nodes)), Section: "nodes", Data: t}
	words := slices.Clone(t.words)
	if t.IsBatch() {
		words = append([]string{"batch", "start"}, words[1:]...)
	}
	if t.Finding != "" {
		words = append(words, "--finding", t.Finding)
	}
	switch {
	case t.Filter.Get("cause") != "": // Only the report selects by cause.
		p.Command = t.Filter.command("report")
	case t.Filter.Empty():
		p.Command = command(append(words, "*")...)
	default:
		p.Command = t.Filter.command(words...)
	}
	return p
}

func (ui *Console) previewAction(c *gin.Context) (page, error) {
	fleet, err := ui.fleet.recent(c.Request.Context(), ui.Reports)
	if err != nil {
		return page{}, err
	}
	t, err := targetOf(fleet, c.Request.URL.Query())
	return t.page(), err
}

func (ui *Console) act(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	form, err := readForm(c)
	if err != nil {
		return page{}, err
	}
	fleet, err := ui.fleet.fresh(ctx, ui.Reports)
	if err != nil {
		return page{}, err
	}
	t, err := targetOf(fleet, form)
	if err != nil {
		return page{}, err
	}
	if form.Get("digest") != t.Digest() || len(t.Nodes) == 0 {
		t.Changed = true
		p := t.page()
		p.status = http.StatusConflict
		return p, nil
	}
	reason := strings.TrimSpace(form.Get("reason"))
	if len(reason) > node.MaxReason || reason == "" && t.Reason == "required" {
		return page{}, fault.Invalid.Errorf("give a reason of at most %d bytes", node.MaxReason)
	}
	defer ui.fleet.forget()
	if t.do == nil {
		return ui.inspect(ctx, t, form)
	}
	var failures groups
	for _, n := range t.Nodes {
		if err := t.do(ui, ctx, t, n, reason); err != nil {
			failures.add(explainFailure(err), n.Label())
		}
	}
	if failures != nil {
		data := failedData{Back: t.Back(), Failures: failures, Succeeded: len(t.Nodes) - failures.count()}
		return page{template: "failed", status: http.StatusConflict, Title: "It failed for " + countOfNodes(failures.count()), Section: "nodes", Data: data}, nil
	}
	return t.afterwards(t.Back()), nil
}

type failedData struct {
	Back      string
	Failures  groups
	Succeeded int
}

// explainFailure words one node's error as the API would.
func explainFailure(err error) string {
	if fault.KindOf(err) == fault.Internal {
		slog.Error("an action of the console failed", "error", secret.MaskText(err.Error()))
		return "internal error; the service's log has the cause"
	}
	return secret.MaskText(err.Error())
}

// afterwards goes to a page, which then says what was done.
func (t target) afterwards(link string) page {
	separator := "?"
	if strings.Contains(link, "?") {
		separator = "&"
	}
	return page{redirect: fmt.Sprintf("%s%sdone=%s.%d", link, separator, t.Name, len(t.Nodes))}
}

// noticeOf reads what afterwards wrote. The words are never the URL's own, as anybody can write a link.
func noticeOf(c *gin.Context) string {
	name, text, _ := strings.Cut(c.Query("done"), ".")
	count, err := strconv.Atoi(text)
	done, isKnown := actions[name]
	if err != nil || !isKnown {
		return ""
	}
	return done.done + " " + countOfNodes(count) + "."
}
