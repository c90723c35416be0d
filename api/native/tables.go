package native

import (
	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection/export"
)

// Tables exports the fleet's servers, parts and cables.
type Tables struct {
	Service export.Service
	Spool   *api.Spool
}

// Routes returns the routes. The export changes nothing: it is a POST because a selection may be long.
func (h Tables) Routes() []api.Route {
	return []api.Route{api.Post("/v1/fleet/tables/:table", auth.Viewer, h.export)}
}

func (h Tables) export(c *gin.Context) error {
	var req export.Request
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	return stream(c, func(each func(export.Node[any]) error) (export.Totals, error) {
		return h.Service.Export(c.Request.Context(), c.Param("table"), req, each)
	})
}
