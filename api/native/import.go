package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/importers/inspector"
)

// Archive takes in what ironic-inspector has stored, a node at a time.
type Archive struct {
	Archive inspector.Archive
	Spool   *api.Spool
}

// Routes returns the routes.
func (h Archive) Routes() []api.Route {
	return []api.Route{api.Post("/v1/import/ironic-inspector", auth.Admin, h.add)}
}

func (h Archive) add(c *gin.Context) error {
	return h.Spool.WithBody(c, func(body []byte) error {
		var record inspector.Record
		if err := api.DecodeJSON(body, &record); err != nil {
			return err
		}
		outcome, err := h.Archive.Add(c.Request.Context(), record)
		return api.Reply(c, http.StatusOK, outcome, err)
	})
}
