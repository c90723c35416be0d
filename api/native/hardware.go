package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/hardware/fleet"
	"muster/internal/run"
)

// Hardware compares the whole fleet: which servers differ from others of their model, and how they are cabled.
type Hardware struct {
	Store ServerLister
}

// ServerLister reads the hardware facts of every inspected node.
type ServerLister interface {
	Servers(ctx context.Context, source run.Source) ([]fleet.Server, error)
}

// Routes returns the routes.
func (h Hardware) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/outliers", auth.Viewer, h.outliers),
		api.Get("/v1/fleet/cabling", auth.Viewer, h.cabling),
	}
}

func (h Hardware) outliers(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	servers, err := h.Store.Servers(c.Request.Context(), source)
	return api.Reply(c, http.StatusOK, fleet.FindOutliers(servers), err)
}

func (h Hardware) cabling(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	servers, err := h.Store.Servers(c.Request.Context(), source)
	return api.Reply(c, http.StatusOK, fleet.TraceCabling(servers), err)
}
