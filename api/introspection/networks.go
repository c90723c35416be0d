package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/network"
	"muster/internal/platform/fault"
)

// Networks shows and changes the network that a node is on.
type Networks struct {
	Service *network.Service // nil when nodes live in Ironic
}

var errNetworksInIronic = fault.Invalid.Errorf("ironic.url is set, so Ironic attaches nodes to networks: use the baremetal command")

// Routes returns the routes.
func (h Networks) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/fleet/nodes/:node/network", auth.Reader, h.show),
		api.Post("/v1/fleet/nodes/:node/network", auth.Admin, h.change),
	}
}

func (h Networks) show(c *gin.Context) error {
	if h.Service == nil {
		return errNetworksInIronic
	}
	state, err := h.Service.Show(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, state, err)
}

func (h Networks) change(c *gin.Context) error {
	if h.Service == nil {
		return errNetworksInIronic
	}
	var req network.Request
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	change, err := h.Service.Request(c.Request.Context(), c.Param("node"), req)
	return api.Reply(c, http.StatusAccepted, change, err)
}
