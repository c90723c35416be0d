package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/node"
)

// Locator switches the locator lights of the built-in registry's machines.
type Locator struct {
	Registry interface {
		Node(ctx context.Context, ident string) (node.Node, error)
		SetLocator(ctx context.Context, n node.Node, state node.LocatorState) error
	}
}

// Routes returns the routes.
func (h Locator) Routes() []api.Route {
	return []api.Route{api.Put("/v1/fleet/nodes/:node/locator", auth.Admin, h.set)}
}

func (h Locator) set(c *gin.Context) error {
	var req client.LocatorRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	return api.Reply(c, http.StatusNoContent, nil, h.Registry.SetLocator(c.Request.Context(), n, req.State))
}
