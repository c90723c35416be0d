package baremetal

import (
	"errors"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/store"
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
	path := "/nodes/" + n.UUID
	doc["links"] = links(c, path)
	doc["ports"] = links(c, path+"/ports")
	doc["states"] = links(c, path+"/states")
	return doc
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
	n, err = h.Registry.CreateNode(c.Request.Context(), n)
	if err != nil {
		return err
	}
	return created(c, nodeDocument(c, n))
}

func showNode(c *gin.Context, n node.Node) error { return nodes.show(c, nodeDocument(c, n)) }

func (h API) patchNode(c *gin.Context) error {
	// Our drivers have one interface of each kind, so there is nothing to reset.
	if err := onlyParameters(c, []string{"reset_interfaces"}); err != nil {
		return err
	}
	patch, err := readPatch(c)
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

var (
	textFilters = []string{"instance_uuid", "chassis_uuid", "provision_state", "driver", "resource_class", "conductor_group", "owner", "lessee", "shard"}
	boolFilters = []string{"maintenance", "retired", "auto_discovered"}
	// No node here has these, so filtering by one finds nothing.
	emptyFilters = []string{"fault", "conductor", "parent_node"}
	otherFilters = []string{"associated", "sharded", "description_contains", "include_children"}

	provisionStates = []string{
		"enroll", "verifying", "manageable", "inspecting", "inspect wait", "inspect failed", "available", "active",
		"adopting", "adopt failed", "cleaning", "clean wait", "clean failed", "deploying", "wait call-back", "deploy failed",
		"deleting", "delete wait", "error", "rescue", "rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed",
	}
)

func (h API) listNodes(c *gin.Context) error {
	filter, err := readNodeFilter(c)
	if err != nil {
		return err
	}
	return nodes.list(c, func(page store.Page) ([]jsondoc.Object, error) {
		if slices.ContainsFunc(emptyFilters, func(name string) bool { return c.Query(name) != "" }) {
			return []jsondoc.Object{}, nil
		}
		found, err := h.Store.Nodes(c.Request.Context(), filter, page)
		if err != nil {
			return nil, err
		}
		docs := make([]jsondoc.Object, len(found))
		for i, n := range found {
			docs[i] = nodeDocument(c, n)
		}
		return docs, nil
	})
}

// maxDescription is the length of the longest description, so no longer text can be found in one.
const maxDescription = 4096

func readNodeFilter(c *gin.Context) (store.NodeFilter, error) {
	filter := store.NodeFilter{Equal: map[string]any{}, IsSet: map[string]bool{}, DescriptionContains: c.Query("description_contains")}
	problems := []error{onlyParameters(c, pageParameters, textFilters, boolFilters, emptyFilters, otherFilters)}
	if utf8.RuneCountInString(filter.DescriptionContains) > maxDescription {
		problems = append(problems, fault.Invalid.Errorf("description_contains is longer than the limit of %d characters", maxDescription))
	}
	for _, name := range textFilters {
		if value, given := c.GetQuery(name); given {
			filter.Equal[name] = value
		}
	}
	for _, name := range boolFilters {
		if _, given := c.GetQuery(name); given {
			value, err := api.QueryBool(c, name, false)
			filter.Equal[name] = value
			problems = append(problems, err)
		}
	}
	for name, field := range map[string]string{"associated": "instance_uuid", "sharded": "shard"} {
		if _, given := c.GetQuery(name); given {
			value, err := api.QueryBool(c, name, false)
			filter.IsSet[field] = value
			problems = append(problems, err)
		}
	}
	state, given := c.GetQuery("provision_state")
	if given && !slices.Contains(provisionStates, state) {
		problems = append(problems, fault.Invalid.Errorf("%.64q is not a provision state", state))
	}
	return filter, errors.Join(problems...)
}

func (h API) inventory(c *gin.Context, n node.Node) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	data, err := h.History.Accepted(c.Request.Context(), n.UUID, source)
	return api.Reply(c, http.StatusOK, data, err)
}
