package baremetal

import (
	"fmt"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
)

var nodeHistory = collection{
	name: "history",
	fields: map[string]node.Field{
		"uuid": {}, "created_at": {}, "severity": {}, "event": {}, "event_type": {}, "conductor": {}, "user": {},
	},
	linkFields: []string{"links"},
	short:      []string{"uuid", "created_at", "severity", "event"},
}

// historyEvent is the end of a run, or an entry of the audit trail.
type historyEvent struct {
	uuid     string
	at       time.Time
	kind     string
	severity string
	text     string
	user     *string
}

func (e historyEvent) document(c *gin.Context, n node.Node) jsondoc.Object {
	return jsondoc.Object{
		"uuid":       e.uuid,
		"created_at": e.at.UTC().Format(node.TimeLayout),
		"severity":   e.severity,
		"event":      e.text,
		"event_type": e.kind,
		"conductor":  nil,
		"user":       e.user,
		"links":      links(c, "/nodes/"+n.UUID+"/history/"+e.uuid),
	}
}

func eventOfRun(r run.Run) historyEvent {
	e := historyEvent{uuid: r.ID, at: r.FinishedAt.Time(), kind: "inspection", severity: "INFO", text: fmt.Sprintf("inspection finished (kind: %s)", r.Kind)}
	if r.State == run.Errored {
		e.severity = "ERROR"
		e.text = fmt.Sprintf("inspection failed (kind: %s): %s", r.Kind, secret.MaskText(r.Error))
	}
	return e
}

func eventOfEntry(entry audit.Entry) historyEvent {
	e := historyEvent{
		uuid: uuid.NewSHA1(uuid.Nil, []byte(entry.ID)).String(), // An entry's ID is no UUID, and clients expect one.
		at:   entry.At, kind: "audit", severity: "INFO", text: entry.What, user: &entry.User,
	}
	if len(entry.Nodes) > 0 && entry.Nodes[0].What != "" {
		e.text = entry.Nodes[0].What
	}
	if entry.Outcome != audit.Done {
		e.severity = "WARNING"
		e.text += " (outcome: " + string(entry.Outcome) + ")"
	}
	return e
}

// historyOf returns a node's events, oldest first. Only an admin may read the audit trail, here as elsewhere.
func (h API) historyOf(c *gin.Context, n node.Node) (events []historyEvent, err error) {
	runs, err := h.Store.RunsOf(c.Request.Context(), n.UUID)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if !r.Open() {
			events = append(events, eventOfRun(r))
		}
	}
	if api.Role(c) == auth.Admin {
		trail, err := h.Store.AuditEntries(c.Request.Context(), audit.Query{Node: n.UUID, Limit: api.MaxPage}, "")
		if err != nil {
			return nil, err
		}
		for _, entry := range trail.Entries {
			events = append(events, eventOfEntry(entry))
		}
	}
	slices.SortStableFunc(events, func(a, b historyEvent) int { return a.at.Compare(b.at) })
	return events, nil
}

func findEvent(events []historyEvent, id string) (int, error) {
	i := slices.IndexFunc(events, func(e historyEvent) bool { return e.uuid == id })
	if i < 0 {
		return 0, fault.NotFound.Errorf("the node's history has no event %.64q", id)
	}
	return i, nil
}

func (h API) listHistory(c *gin.Context, n node.Node) error {
	if err := onlyParameters(c, pageParameters); err != nil {
		return err
	}
	return nodeHistory.list(c, func(page store.Page) ([]jsondoc.Object, error) {
		if !slices.Contains([]string{"", "id", "created_at"}, page.SortKey) {
			return nil, fault.Invalid.Errorf("history can be sorted only by created_at")
		}
		events, err := h.historyOf(c, n)
		if err != nil {
			return nil, err
		}
		if page.Descending {
			slices.Reverse(events)
		}
		if page.Marker != "" {
			last, err := findEvent(events, page.Marker)
			if err != nil {
				return nil, err
			}
			events = events[last+1:]
		}
		docs := make([]jsondoc.Object, min(len(events), page.Limit))
		for i := range docs {
			docs[i] = events[i].document(c, n)
		}
		return docs, nil
	})
}

func (h API) showHistoryEvent(c *gin.Context, n node.Node) error {
	events, err := h.historyOf(c, n)
	if err != nil {
		return err
	}
	i, err := findEvent(events, c.Param("event"))
	if err != nil {
		return err
	}
	return nodeHistory.show(c, events[i].document(c, n))
}
