package baremetal

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
)

// API is the Bare Metal API of the built-in registry.
type API struct {
	Registry    *builtin.Registry
	Store       Store
	Inspections *inspection.Service
	History     *history.Service
}

// Store reads nodes and ports with the filters and the paging of Ironic's API. Changes go through the registry,
// and the store records those that are made on a BMC.
type Store interface {
	Nodes(ctx context.Context, filter store.NodeFilter, page store.Page) ([]node.Node, error)
	Ports(ctx context.Context, filter store.PortFilter, page store.Page) ([]node.Port, error)
	Port(ctx context.Context, ident string) (node.Port, error)
	Shards(ctx context.Context) ([]store.Shard, error)
	ChildrenOf(ctx context.Context, parent node.Node) ([]string, error)
	RunsOf(ctx context.Context, nodeUUID string) ([]run.Run, error)
	AuditEntries(ctx context.Context, q audit.Query, holder string) (audit.Page, error)
	AuditOutside(ctx context.Context, changed audit.Node, send func() error) error
}

// Routes returns the routes.
func (h API) Routes() []api.Route {
	const nodePath = "/v1/nodes/:node"
	const portPath = "/v1/ports/:port"
	return []api.Route{
		api.Get("/v1/lookup", auth.Anyone, h.lookup),
		api.Post("/v1/heartbeat/:node", auth.Anyone, h.heartbeat),

		api.Get("/v1/drivers", auth.Reader, listDrivers),
		api.Get("/v1/drivers/:driver", auth.Reader, showDriver),
		api.Get("/v1/drivers/:driver/properties", auth.Reader, driverProperties),

		api.Post("/v1/nodes", auth.Admin, h.createNode),
		api.Get("/v1/nodes", auth.Reader, h.listNodes),
		api.Get("/v1/nodes/detail", auth.Reader, h.listNodes),
		api.Get(nodePath, auth.Reader, h.withJSONSuffix(h.onNode(showNode))),
		api.Patch(nodePath, auth.Admin, h.withJSONSuffix(h.patchNode)),
		api.Delete(nodePath, auth.Admin, h.withJSONSuffix(h.deleteNode)),
		api.Get(nodePath+"/inventory", auth.Viewer, h.onNode(h.inventory)),
		api.Get(nodePath+"/validate", auth.Reader, h.onNode(h.validate)),
		api.Get(nodePath+"/states", auth.Reader, h.onNode(states)),
		api.Put(nodePath+"/states/provision", auth.Admin, h.onNode(h.provision)),
		api.Put(nodePath+"/states/power", auth.Admin, h.onNode(h.power)),
		api.Put(nodePath+"/maintenance", auth.Admin, h.enterMaintenance),
		api.Delete(nodePath+"/maintenance", auth.Admin, h.leaveMaintenance),
		api.Get(nodePath+"/management/boot_device", auth.Reader, h.onNode(h.bootDevice)),
		api.Put(nodePath+"/management/boot_device", auth.Admin, h.onNode(h.setBootDevice)),
		api.Get(nodePath+"/management/boot_device/supported", auth.Reader, h.onNode(supportedBootDevices)),
		api.Get(nodePath+"/management/indicators", auth.Reader, h.onNode(h.indicators)),
		api.Get(nodePath+"/management/indicators/:indicator", auth.Reader, h.onNode(h.indicator)),
		api.Put(nodePath+"/management/indicators/:indicator", auth.Admin, h.onNode(h.setIndicator)),
		api.Get(nodePath+"/traits", auth.Reader, h.onNode(traits)),
		api.Put(nodePath+"/traits", auth.Admin, h.setTraits),
		api.Delete(nodePath+"/traits", auth.Admin, h.clearTraits),
		api.Put(nodePath+"/traits/:trait", auth.Admin, h.addTrait),
		api.Delete(nodePath+"/traits/:trait", auth.Admin, h.removeTrait),
		api.Get(nodePath+"/ports", auth.Reader, h.listPorts),
		api.Get(nodePath+"/ports/detail", auth.Reader, h.listPorts),
		api.Get(nodePath+"/portgroups", auth.Reader, h.onNode(emptyList("portgroups"))),
		api.Get(nodePath+"/portgroups/detail", auth.Reader, h.onNode(emptyList("portgroups"))),
		api.Get(nodePath+"/vifs", auth.Reader, h.onNode(emptyList("vifs"))),
		api.Get(nodePath+"/children", auth.Reader, h.onNode(h.children)),
		api.Get(nodePath+"/history", auth.Reader, h.onNode(h.listHistory)),
		api.Get(nodePath+"/history/:event", auth.Reader, h.onNode(h.showHistoryEvent)),
		api.Get("/v1/shards", auth.Reader, h.shards),

		api.Post("/v1/ports", auth.Admin, h.createPort),
		api.Get("/v1/ports", auth.Reader, h.listPorts),
		api.Get("/v1/ports/detail", auth.Reader, h.listPorts),
		api.Get(portPath, auth.Reader, h.withJSONSuffix(onPort(h.showPort))),
		api.Patch(portPath, auth.Admin, h.withJSONSuffix(onPort(h.patchPort))),
		api.Delete(portPath, auth.Admin, h.withJSONSuffix(onPort(h.deletePort))),
	}
}

// emptyList answers for something that no node here has.
func emptyList(name string) func(*gin.Context, node.Node) error {
	return func(c *gin.Context, _ node.Node) error { return api.Reply(c, http.StatusOK, gin.H{name: []any{}}, nil) }
}

const noRunbooks = "Muster does not clean or service nodes, so it has no runbooks"

// Refusals are routes that say why a part of Ironic's API is missing here.
func Refusals() []api.Route {
	var routes []api.Route
	for path, reason := range map[string]string{
		"/v1/portgroups":       "Muster does not have port groups",
		"/v1/chassis":          "Muster does not have chassis",
		"/v1/allocations":      "Muster does not deploy nodes, so it has no allocations",
		"/v1/deploy_templates": "Muster does not deploy nodes, so it has no deploy templates",
		"/v1/conductors":       "Muster has no conductors; its workers show in the Temporal UI",
		"/v1/runbooks":         noRunbooks,

		"/v1/nodes/:node/vmedia":   "Muster attaches virtual media only to boot its own ramdisk",
		"/v1/nodes/:node/firmware": "Muster does not manage firmware; the node's inventory has the versions",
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

// onNode looks up the node that the path names, and passes it to the handler.
func (h API) onNode(handle func(*gin.Context, node.Node) error) api.Handler {
	return func(c *gin.Context) error {
		n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
		if err != nil {
			return err
		}
		return handle(c, n)
	}
}
