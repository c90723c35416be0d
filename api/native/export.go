package native

import (
	"context"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/importers/nodefile"
	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/selection"
	"muster/internal/platform/jsondoc"
)

// Export gives nodes in the form that an import reads.
type Export struct {
	Registry PortReader
	Search   search.Service
	Spool    *api.Spool
}

// PortReader reads a node's ports.
type PortReader interface {
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
}

// Routes returns the routes. The export changes nothing: it is a POST because a selection may be long.
func (h Export) Routes() []api.Route {
	return []api.Route{api.Post("/v1/fleet/export", auth.Admin, h.export)}
}

func (h Export) export(c *gin.Context) error {
	var req selection.Request
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	nodes, err := h.Search.SelectNodes(c.Request.Context(), req)
	if err != nil {
		return err
	}
	reply := client.Export{Nodes: []jsondoc.Object{}, Withheld: []string{}}
	for _, n := range nodes {
		ports, err := h.Registry.Ports(c.Request.Context(), n.UUID)
		if err != nil {
			return err
		}
		doc, withheld := nodefile.Export(n, ports)
		reply.Nodes = append(reply.Nodes, doc)
		reply.Withheld = append(reply.Withheld, withheld...)
	}
	slices.Sort(reply.Withheld)
	reply.Withheld = slices.Compact(reply.Withheld)
	return api.Reply(c, http.StatusOK, reply, nil)
}
