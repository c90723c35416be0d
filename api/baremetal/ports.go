package baremetal

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/store"
)

var ports = collection{
	name:       "ports",
	fields:     node.PortFields,
	linkFields: []string{"links"},
	short:      []string{"uuid", "address"},
}

func portDocument(c *gin.Context, p node.Port) jsondoc.Object {
	if node.IsVTEPLink(p.LocalLinkConnection) && api.Minor(c) < vtepLinkSince {
		p.LocalLinkConnection = nil
	}
	doc := p.Document()
	doc["links"] = links(c, "/ports/"+p.UUID)
	return ports.hideNewer(c, doc)
}

var errNoPortGroups = fault.Invalid.Errorf("portgroup_uuid must be null, as Muster does not have port groups")

// onPort passes the handler the UUID or the name in the path.
func onPort(handle func(c *gin.Context, ident string) error) api.Handler {
	return func(c *gin.Context) error {
		ident := c.Param("port")
		if !node.IsUUID(ident) && api.Minor(c) < portNamesSince {
			return fault.Invalid.Errorf("%.64q is not the UUID of a port; a name needs API version 1.%d or later", ident, portNamesSince)
		}
		return handle(c, ident)
	}
}

func (h API) createPort(c *gin.Context) error {
	doc, err := ports.readNew(c, "node_ident")
	if err != nil {
		return err
	}
	if doc["portgroup_uuid"] != nil {
		return errNoPortGroups
	}
	namesNodeTwice := doc["node_uuid"] != nil && doc["node_ident"] != nil
	if namesNodeTwice && api.Minor(c) >= nodeIdentSince && !askedForLatest(c) {
		return fault.Invalid.Errorf("give node_uuid or node_ident, not both")
	}
	if doc["node_uuid"] == nil {
		doc["node_uuid"] = doc["node_ident"]
	}
	p, err := node.PortFromDocument(doc)
	if err != nil {
		return err
	}
	p, err = h.Registry.CreatePort(c.Request.Context(), p)
	if err != nil {
		return err
	}
	return created(c, portDocument(c, p))
}

func (h API) showPort(c *gin.Context, ident string) error {
	p, err := h.Store.Port(c.Request.Context(), ident)
	if err != nil {
		return err
	}
	return ports.show(c, portDocument(c, p))
}

func (h API) patchPort(c *gin.Context, ident string) error {
	patch, err := ports.readPatch(c)
	if err != nil {
		return err
	}
	for _, op := range patch {
		if op.Path == "/portgroup_uuid" && op.Value != nil {
			return errNoPortGroups
		}
	}
	p, err := h.Registry.PatchPort(c.Request.Context(), ident, patch)
	if err != nil {
		return err
	}
	return api.Reply(c, http.StatusOK, portDocument(c, p), nil)
}

func (h API) deletePort(c *gin.Context, ident string) error {
	err := h.Registry.DeletePort(c.Request.Context(), ident)
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func (h API) listPorts(c *gin.Context) error {
	filter, err := h.readPortFilter(c)
	if err != nil {
		return err
	}
	return ports.list(c, func(page store.Page) ([]jsondoc.Object, error) {
		found, err := h.Store.Ports(c.Request.Context(), filter, page)
		if err != nil {
			return nil, err
		}
		docs := make([]jsondoc.Object, len(found))
		for i, p := range found {
			docs[i] = portDocument(c, p)
		}
		return docs, nil
	})
}

func (h API) readPortFilter(c *gin.Context) (filter store.PortFilter, err error) {
	if err := onlyParameters(c, pageParameters, []string{"node", "node_uuid", "address", "name", "shard"}); err != nil {
		return filter, err
	}
	filter.Name = c.Query("name")
	filter.Shards = shardsAskedFor(c)
	if text, given := c.GetQuery("address"); given {
		mac, ok := node.ParseMAC(text)
		if !ok {
			return filter, fault.Invalid.Errorf("address %.64q is not a MAC", text)
		}
		filter.Address = mac
	}
	if ident := cmp.Or(c.Param("node"), c.Query("node"), c.Query("node_uuid")); ident != "" {
		n, err := h.Registry.Node(c.Request.Context(), ident)
		if err != nil {
			return filter, err
		}
		filter.NodeUUID = n.UUID
	}
	return filter, nil
}
