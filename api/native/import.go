package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/importers/inspector"
)

// InspectorImport receives what ironic-inspector has stored, one node in each request.
type InspectorImport struct {
	Archive inspector.Archive
	Spool   *api.Spool
}

// Routes returns the routes.
func (h InspectorImport) Routes() []api.Route {
	return []api.Route{api.Post("/v1/import/ironic-inspector", auth.Admin, h.add)}
}

func (h InspectorImport) add(c *gin.Context) error {
	return h.Spool.WithBody(c, func(body []byte) error {
		var record inspector.Record
		if err := api.DecodeJSON(body, &record); err != nil {
			return err
		}
		outcome, err := h.Archive.Add(c.Request.Context(), record)
		return api.Reply(c, http.StatusOK, outcome, err)
	})
}
