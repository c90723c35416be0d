package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/search"
	"muster/internal/node/selection"
)

// Search finds nodes by a selection, or by a text.
type Search struct {
	Service search.Service
	Store   RunReader
	Spool   *api.Spool
}

// Routes returns the routes.
func (h Search) Routes() []api.Route {
	return []api.Route{
		api.Post("/v1/fleet/select", auth.Reader, h.selectNodes),
		api.Get("/v1/fleet/search", auth.Viewer, h.find),
	}
}

func (h Search) selectNodes(c *gin.Context) error {
	var req selection.Request
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	nodes, err := h.Service.SelectNodes(c.Request.Context(), req)
	if err != nil {
		return err
	}
	summaries, err := summarise(c, h.Store, nodes)
	return api.Reply(c, http.StatusOK, client.NodeList{Nodes: summaries}, err)
}

func (h Search) find(c *gin.Context) error {
	found, err := h.Service.Find(c.Request.Context(), c.Query("text"))
	return api.Reply(c, http.StatusOK, found, err)
}
