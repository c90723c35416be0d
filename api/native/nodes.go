package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/introspection"
	"muster/internal/auth"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

// Nodes lets the CLI manage nodes through the one URL it knows.
type Nodes struct {
	Registry interface {
		Node(ctx context.Context, ident string) (node.Node, error)
		Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
	}
	Store *store.Store
}

// Routes returns the routes.
func (h Nodes) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/nodes", auth.Reader, h.list),
		api.Get("/v1/fleet/nodes/:node", auth.Reader, h.show),
	}
}

// NodeSummary is a node with its latest inspection, and without its secrets.
type NodeSummary struct {
	UUID              string                `json:"uuid"`
	Name              string                `json:"name"`
	Driver            string                `json:"driver"`
	ProvisionState    node.ProvisionState   `json:"provision_state"`
	PowerState        node.PowerState       `json:"power_state"`
	Maintenance       bool                  `json:"maintenance"`
	MaintenanceReason string                `json:"maintenance_reason"`
	AutoDiscovered    bool                  `json:"auto_discovered"`
	Properties        jsondoc.Object        `json:"properties"`
	Traits            []string              `json:"traits"`
	Inspection        *introspection.Status `json:"inspection"` // null if it was never inspected
}

// Label is the node's name, or else its UUID.
func (n NodeSummary) Label() string { return node.Node{UUID: n.UUID, Name: n.Name}.Label() }

// NodeList is a page of nodes.
type NodeList struct {
	Nodes []NodeSummary `json:"nodes"`
}

// NewNode asks for a node and its ports to be enrolled.
type NewNode struct {
	Name       string         `json:"name"`
	Driver     string         `json:"driver"`
	DriverInfo jsondoc.Object `json:"driver_info"`
	MACs       []string       `json:"macs"`
}

// Summarise joins a node and its latest run, which is the zero Run if there is none.
func Summarise(n node.Node, r run.Run, baseURL string) NodeSummary {
	summary := NodeSummary{
		UUID: n.UUID, Name: n.Name, Driver: n.Driver, ProvisionState: n.ProvisionState, PowerState: n.PowerState,
		Maintenance: n.Maintenance, MaintenanceReason: n.MaintenanceReason, AutoDiscovered: n.AutoDiscovered,
		Properties: jsondoc.CloneObject(n.Properties), Traits: append([]string{}, n.Traits...),
	}
	if r.ID != "" {
		summary.Inspection = new(introspection.StatusOf(r, baseURL))
	}
	return summary
}

func summarise(c *gin.Context, db *store.Store, nodes ...node.Node) ([]NodeSummary, error) {
	uuids := make([]string, len(nodes))
	for i, n := range nodes {
		uuids[i] = n.UUID
	}
	runs, err := db.LatestRunsOf(c.Request.Context(), uuids)
	summaries, baseURL := make([]NodeSummary, len(nodes)), api.BaseURL(c)
	for i, n := range nodes {
		summaries[i] = Summarise(n, runs[n.UUID], baseURL)
	}
	return summaries, err
}

func (h Nodes) list(c *gin.Context) error {
	marker, limit, err := introspection.QueryPage(c)
	if err != nil {
		return err
	}
	nodes, err := h.Registry.Nodes(c.Request.Context(), marker, limit)
	if err != nil {
		return err
	}
	summaries, err := summarise(c, h.Store, nodes...)
	return api.Reply(c, http.StatusOK, NodeList{summaries}, err)
}

func (h Nodes) show(c *gin.Context) error {
	n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	summaries, err := summarise(c, h.Store, n)
	return api.Reply(c, http.StatusOK, summaries[0], err)
}
