package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/registry"
	"muster/internal/run"
	"muster/internal/store"
)

// Missing lists and forgets the nodes that Ironic no longer shows.
type Missing struct {
	Nodes interface {
		List(ctx context.Context) (registry.Missing, error)
		ForgetAt(missing registry.Missing, n store.MissingNode) run.Time
		Forget(ctx context.Context, ident string) error
	}
}

// Routes returns the routes. A worker of the previous release forgets a node at once, so while one may run the list would mislead.
func (h Missing) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/missing", auth.Reader, h.list).AfterUpgrade(),
		api.Delete("/v1/fleet/missing/:node", auth.Admin, h.forget).AfterUpgrade(),
	}
}

func (h Missing) list(c *gin.Context) error {
	missing, err := h.Nodes.List(c.Request.Context())
	reply := client.MissingNodes{Nodes: []client.MissingNode{}, Alarm: missing.Alarm}
	for _, n := range missing.Nodes {
		shown := client.MissingNode{UUID: n.UUID, Name: n.Name, Since: n.Since.Time()}
		if at := h.Nodes.ForgetAt(missing, n); at != 0 {
			shown.ForgetAt = new(at.Time())
		}
		reply.Nodes = append(reply.Nodes, shown)
	}
	return api.Reply(c, http.StatusOK, reply, err)
}

func (h Missing) forget(c *gin.Context) error {
	err := h.Nodes.Forget(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusNoContent, nil, err)
}
