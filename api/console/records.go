package console

import (
	"strings"

	"github.com/gin-gonic/gin"

	"muster/internal/node/audit"
	"muster/internal/processing/policyset"
)

const recordsOnAPage = 100

type policiesData struct {
	policyset.Status
	Warnings []string
}

func (ui *Console) policies(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	status, err := ui.Policies.Status(ctx)
	if err != nil {
		return page{}, err
	}
	d := policiesData{Status: status}
	// This page must show even if the revision in force is what keeps the fleet from being read.
	if made, _, err := ui.reportOf(ctx, filter{}); err == nil {
		d.Warnings = made.Warnings
	}
	return page{template: "policies", Title: "Policies", Section: "policies", Command: command("policy", "status"), Refresh: slowly, Data: d}, nil
}

func (ui *Console) refused(c *gin.Context) (page, error) {
	refusals, err := ui.Store.Refusals(c.Request.Context(), 0, recordsOnAPage)
	return page{template: "refused", Title: "Refused reports", Section: "refused", Command: command("refused"), Refresh: slowly, Data: refusals}, err
}

type auditData struct {
	audit.Query
	Entries []audit.Entry
	Older   string
}

func (ui *Console) audit(c *gin.Context) (page, error) {
	ctx := c.Request.Context()
	const nodesOfAnEntry = 5
	q := audit.Query{Node: strings.TrimSpace(c.Query("node")), User: strings.TrimSpace(c.Query("user")), Marker: c.Query("marker"), Limit: recordsOnAPage, MaxNodes: nodesOfAnEntry}
	words := []string{"audit"}
	holder := "" // the node that has the name now, which the trail may know by an earlier one
	if q.Node != "" {
		n, err := ui.Nodes.Node(ctx, q.Node)
		if orNothing(err) != nil {
			return page{}, err
		}
		holder = n.UUID
		words = append(words, "--node", q.Node)
	}
	if q.User != "" {
		words = append(words, "--user", q.User)
	}
	entries, err := ui.Store.AuditEntries(ctx, q, holder)
	d := auditData{Query: q, Entries: entries.Entries}
	if entries.Next != "" {
		d.Older = sameView(c, "marker", entries.Next)
	}
	return page{template: "audit", Title: "Audit trail", Section: "audit", Command: command(words...), Refresh: slowly, Data: d}, err
}
