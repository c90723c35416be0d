package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/hardware/fleet"
	"muster/internal/inspection/history"
	"muster/internal/store"
)

// Hardware tells what changed in a node, which servers are odd, and how they are cabled.
type Hardware struct {
	History *history.Service
	Store   *store.Store
}

// Routes returns the routes.
func (h Hardware) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/introspection/:node/history", auth.Admin, h.history),
		api.Get("/v1/introspection/:node/diff", auth.Admin, h.diff),
		api.Get("/v1/fleet/outliers", auth.Admin, h.outliers),
		api.Get("/v1/fleet/cabling", auth.Admin, h.cabling),
	}
}

func (h Hardware) history(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	runs, err := h.History.History(c.Request.Context(), c.Param("node"), limit)
	return api.Reply(c, http.StatusOK, runs, err)
}

func (h Hardware) diff(c *gin.Context) error {
	diff, err := h.History.Diff(c.Request.Context(), c.Param("node"), c.Query("from"), c.Query("to"))
	return api.Reply(c, http.StatusOK, diff, err)
}

func (h Hardware) outliers(c *gin.Context) error {
	servers, err := h.Store.Servers(c.Request.Context())
	return api.Reply(c, http.StatusOK, fleet.FindOutliers(servers), err)
}

func (h Hardware) cabling(c *gin.Context) error {
	servers, err := h.Store.Servers(c.Request.Context())
	return api.Reply(c, http.StatusOK, fleet.TraceCabling(servers), err)
}
