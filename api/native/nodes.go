package native

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/run"
)

// Nodes shows the nodes with their latest runs, so that the CLI needs only this API's URL.
type Nodes struct {
	Registry NodeReader
	Store    RunReader
	Search   search.Service
}

// NodeReader reads one node, or a page of them.
type NodeReader interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
}

// RunReader reads the latest run of each of some nodes, by the node's UUID, how far their tests are, and their summary rows.
type RunReader interface {
	LatestRunsOf(ctx context.Context, nodeUUIDs []string) (map[string]run.Run, error)
	TestsUnderWay(ctx context.Context, runs []run.Run) (map[string]run.Testing, error)
	SummariesOf(ctx context.Context, uuids []string) (map[string]summary.Row, error)
}

// Routes returns the routes.
func (h Nodes) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/nodes", auth.Reader, h.list),
		api.Get("/v1/fleet/nodes/:node", auth.Reader, h.show),
	}
}

// summarise joins each node with its latest run.
func summarise(c *gin.Context, runs RunReader, nodes []node.Node) ([]client.NodeSummary, error) {
	uuids := make([]string, len(nodes))
	for i, n := range nodes {
		uuids[i] = n.UUID
	}
	latest, err := runs.LatestRunsOf(c.Request.Context(), uuids)
	if err != nil {
		return nil, err
	}
	tests, err := runs.TestsUnderWay(c.Request.Context(), slices.Collect(maps.Values(latest)))
	if err != nil {
		return nil, err
	}
	rows, err := runs.SummariesOf(c.Request.Context(), uuids)
	if err != nil {
		return nil, err
	}
	baseURL := api.BaseURL(c)
	summaries := make([]client.NodeSummary, len(nodes))
	for i, n := range nodes {
		summaries[i] = client.Summarise(n, latest[n.UUID], baseURL)
		summaries[i].AddSummary(rows[n.UUID])
		if testing, ok := tests[latest[n.UUID].ID]; ok {
			summaries[i].Inspection.Progress = client.ProgressOf(testing)
		}
	}
	return summaries, nil
}

func replyWithNode(c *gin.Context, status int, runs RunReader, n node.Node) error {
	summaries, err := summarise(c, runs, []node.Node{n})
	if err != nil {
		return err
	}
	return api.Reply(c, status, summaries[0], nil)
}

func (h Nodes) list(c *gin.Context) error {
	marker, limit, err := api.QueryPage(c)
	if err != nil {
		return err
	}
	nodes, err := h.page(c.Request.Context(), c.QueryArray("where"), marker, limit)
	if err != nil {
		return err
	}
	summaries, err := summarise(c, h.Store, nodes)
	return api.Reply(c, http.StatusOK, client.NodeList{Nodes: summaries}, err)
}

// page is in the order of creation, or with a selection in that of the names.
func (h Nodes) page(ctx context.Context, where []string, marker string, limit int) ([]node.Node, error) {
	if len(where) == 0 {
		return h.Registry.Nodes(ctx, marker, limit)
	}
	uuids, err := h.Search.SelectPage(ctx, where, marker, limit)
	if err != nil {
		return nil, err
	}
	return h.Search.Nodes(ctx, uuids)
}

func (h Nodes) show(c *gin.Context) error {
	n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	return replyWithNode(c, http.StatusOK, h.Store, n)
}
