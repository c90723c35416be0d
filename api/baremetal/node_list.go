package baremetal

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/store"
)

var (
	textFilters = []string{"instance_uuid", "chassis_uuid", "provision_state", "driver", "resource_class", "conductor_group", "owner", "lessee"}
	boolFilters = []string{"maintenance", "retired", "auto_discovered"}
	// No node here has these, so filtering by one finds nothing.
	emptyFilters = []string{"fault", "conductor"}
	otherFilters = []string{"associated", "sharded", "description_contains", "include_children", "shard", "project", "parent_node"}

	faults = []string{"power failure", "clean failure", "rescue abort failure", "service failure"}

	provisionStates = []string{
		"enroll", "verifying", "manageable", "inspecting", "inspect wait", "inspect failed", "available", "active",
		"adopting", "adopt failed", "cleaning", "clean wait", "clean failed", "deploying", "wait call-back", "deploy failed",
		"deleting", "delete wait", "error", "rescue", "rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed",
		"clean hold", "deploy hold", "servicing", "service wait", "service hold", "service failed",
	}
)

func (h API) listNodes(c *gin.Context) error {
	filter, err := readNodeFilter(c)
	if err != nil {
		return err
	}
	findsNothing := slices.ContainsFunc(emptyFilters, func(name string) bool { return c.Query(name) != "" })
	if ident := c.Query("parent_node"); ident != "" {
		filter.UUIDs, err = h.childrenOf(c.Request.Context(), ident)
		if err != nil {
			return err
		}
		findsNothing = findsNothing || len(filter.UUIDs) == 0
	}
	return nodes.list(c, func(page store.Page) ([]jsondoc.Object, error) {
		if findsNothing {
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
	filter.Shards = shardsAskedFor(c)
	filter.Project = c.Query("project")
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
	if text := c.Query("fault"); text != "" && !slices.Contains(faults, text) {
		problems = append(problems, fault.Invalid.Errorf("%.64q is not a fault; use one of %s", text, strings.Join(faults, ", ")))
	}
	if text := c.Query("instance_uuid"); text != "" && !node.IsUUID(text) {
		problems = append(problems, fault.Invalid.Errorf("instance_uuid %.64q is not a UUID", text))
	}
	return filter, errors.Join(problems...)
}
