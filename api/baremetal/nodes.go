package baremetal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

var nodes = collection{
	name:       "nodes",
	fields:     node.Fields,
	linkFields: []string{"links", "ports", "states"},
	short:      []string{"uuid", "name", "instance_uuid", "power_state", "provision_state", "maintenance"},
}

func nodeDocument(c *gin.Context, n node.Node) jsondoc.Object {
	if n.ProvisionState == node.InspectWait && api.Minor(c) < inspectWaitSince {
		n.ProvisionState = node.Inspecting
	}
	doc := n.MaskedDocument()
	showDefaultInterfaces(doc, n.Driver)
	path := "/nodes/" + n.UUID
	doc["links"] = links(c, path)
	doc["ports"] = links(c, path+"/ports")
	doc["states"] = links(c, path+"/states")
	return nodes.hideNewer(c, doc)
}

func (h API) createNode(c *gin.Context) error {
	doc, err := nodes.readNew(c)
	if err != nil {
		return err
	}
	n, err := node.FromDocument(doc)
	if err != nil {
		return err
	}
	if api.Minor(c) < enrollSince {
		n.ProvisionState = node.Available
	}
	n, err = h.Registry.CreateRelatedNode(c.Request.Context(), n)
	if err != nil {
		return err
	}
	return created(c, nodeDocument(c, n))
}

func showNode(c *gin.Context, n node.Node) error { return nodes.show(c, nodeDocument(c, n)) }

func (h API) patchNode(c *gin.Context) error {
	if err := onlyParameters(c, []string{"reset_interfaces"}); err != nil {
		return err
	}
	patch, err := nodes.readPatch(c)
	if err != nil {
		return err
	}
	patch, err = withInterfacesReset(c, patch)
	if err != nil {
		return err
	}
	n, err := h.Registry.PatchNode(c.Request.Context(), c.Param("node"), patch)
	if err != nil {
		return err
	}
	return api.Reply(c, http.StatusOK, nodeDocument(c, n), nil)
}

func (h API) deleteNode(c *gin.Context) error {
	err := h.Registry.DeleteNode(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func (h API) inventory(c *gin.Context, n node.Node) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	data, err := h.History.Accepted(c.Request.Context(), n.UUID, source)
	return api.Reply(c, http.StatusOK, data, err)
}
