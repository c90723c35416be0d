package baremetal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
)

// API is the Bare Metal API of the built-in registry.
type API struct {
	Registry    *builtin.Registry
	Inspections *inspection.Service
	History     *history.Service
}

// Routes returns the routes.
func (h API) Routes() []api.Route {
	const n, p = "/v1/nodes/:node", "/v1/ports/:port"
	return []api.Route{
		api.Get("/v1/lookup", auth.Anyone, h.lookup),
		api.Post("/v1/heartbeat/:node", auth.Anyone, h.heartbeat),

		api.Get("/v1/drivers", auth.Reader, listDrivers),
		api.Get("/v1/drivers/:driver", auth.Reader, showDriver),
		api.Get("/v1/drivers/:driver/properties", auth.Reader, driverProperties),

		api.Post("/v1/nodes", auth.Admin, h.createNode),
		api.Get("/v1/nodes", auth.Reader, h.listNodes),
		api.Get("/v1/nodes/detail", auth.Reader, h.listNodes),
		api.Get(n, auth.Reader, h.onNode(showNode)),
		api.Patch(n, auth.Admin, h.patchNode),
		api.Delete(n, auth.Admin, h.deleteNode),
		api.Get(n+"/inventory", auth.Admin, h.onNode(h.inventory)),
		api.Get(n+"/validate", auth.Reader, h.onNode(h.validate)),
		api.Get(n+"/states", auth.Reader, h.onNode(states)),
		api.Put(n+"/states/provision", auth.Admin, h.onNode(h.provision)),
		api.Put(n+"/states/power", auth.Admin, h.onNode(h.power)),
		api.Put(n+"/maintenance", auth.Admin, h.enterMaintenance),
		api.Delete(n+"/maintenance", auth.Admin, h.leaveMaintenance),
		api.Get(n+"/management/boot_device", auth.Reader, h.onNode(h.bootDevice)),
		api.Put(n+"/management/boot_device", auth.Admin, h.onNode(h.setBootDevice)),
		api.Get(n+"/management/boot_device/supported", auth.Reader, h.onNode(supportedBootDevices)),
		api.Get(n+"/traits", auth.Reader, h.onNode(traits)),
		api.Put(n+"/traits", auth.Admin, h.setTraits),
		api.Delete(n+"/traits", auth.Admin, h.clearTraits),
		api.Put(n+"/traits/:trait", auth.Admin, h.addTrait),
		api.Delete(n+"/traits/:trait", auth.Admin, h.removeTrait),
		api.Get(n+"/ports", auth.Reader, h.listPorts),
		api.Get(n+"/ports/detail", auth.Reader, h.listPorts),

		api.Post("/v1/ports", auth.Admin, h.createPort),
		api.Get("/v1/ports", auth.Reader, h.listPorts),
		api.Get("/v1/ports/detail", auth.Reader, h.listPorts),
		api.Get(p, auth.Reader, h.showPort),
		api.Patch(p, auth.Admin, h.patchPort),
		api.Delete(p, auth.Admin, h.deletePort),
	}
}

// Refusals are routes that say why a part of Ironic's API is missing here.
func Refusals() []api.Route {
	var routes []api.Route
	for path, reason := range map[string]string{
		"/v1/inspection_rules": "Muster does not have Ironic's inspection rules (API 1.96); use Rego policies, or /v1/rules on the introspection API",
		"/v1/portgroups":       "Muster does not have port groups",
		"/v1/chassis":          "Muster does not have chassis",
		"/v1/allocations":      "Muster does not deploy nodes, so it has no allocations",
		"/v1/deploy_templates": "Muster does not deploy nodes, so it has no deploy templates",
		"/v1/conductors":       "Muster has no conductors; its workers show in the Temporal UI",
	} {
		refuse := func(*gin.Context) error { return fault.NotFound.Errorf("%s", reason) }
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete} {
			routes = append(routes,
				api.Route{Method: method, Path: path, Needs: auth.Reader, Handle: refuse},
				api.Route{Method: method, Path: path + "/:id", Needs: auth.Reader, Handle: refuse})
		}
	}
	return routes
}

// onNode hands a handler the node that the path names.
func (h API) onNode(handle func(*gin.Context, node.Node) error) api.Handler {
	return func(c *gin.Context) error {
		n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
		if err != nil {
			return err
		}
		return handle(c, n)
	}
}
