package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/network"
)

// Networks shows and changes the network that a node is on.
type Networks struct {
	Service *network.Service
}

// Routes returns the routes.
func (h Networks) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/nodes/:node/network", auth.Reader, h.show),
		api.Post("/v1/fleet/nodes/:node/network", auth.Admin, h.change),
	}
}

func (h Networks) show(c *gin.Context) error {
	state, err := h.Service.Show(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, state, err)
}

func (h Networks) change(c *gin.Context) error {
	var req network.Request
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	change, err := h.Service.Request(c.Request.Context(), c.Param("node"), req)
	return api.Reply(c, http.StatusAccepted, change, err)
}
