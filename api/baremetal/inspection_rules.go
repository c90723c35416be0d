package baremetal

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/policyset"
	"muster/internal/store"
	"muster/policies/rules"
)

const inspectionRulesSince = 96

var inspectionRules = collection{
	name: "inspection_rules",
	fields: map[string]node.Field{
		"uuid": {}, "created_at": {}, "updated_at": {},
		"description": {Writable: true}, "priority": {Writable: true}, "sensitive": {Writable: true}, "phase": {Writable: true},
		"conditions": {Writable: true}, "actions": {Writable: true},
	},
	linkFields: []string{"links"},
	short:      []string{"uuid", "priority", "phase", "description"},
}

// InspectionRules serves the rules of Ironic's dialect.
type InspectionRules struct{ Engine *policyset.Engine }

// Routes returns the routes. None can be created while a worker of the previous release, which would skip it, may run.
func (h InspectionRules) Routes() []api.Route {
	const path = "/v1/inspection_rules"
	routes := []api.Route{
		api.Post(path, auth.Admin, h.create).AfterUpgrade(),
		api.Get(path, auth.Reader, h.list),
		api.Get(path+"/:rule", auth.Reader, onRule(h.show)),
		api.Patch(path+"/:rule", auth.Admin, onRule(h.patch)).AfterUpgrade(),
		api.Delete(path+"/:rule", auth.Admin, onRule(h.delete)).AfterUpgrade(),
	}
	for i, route := range routes {
		routes[i].Handle = func(c *gin.Context) error {
			if api.Minor(c) >= inspectionRulesSince {
				return route.Handle(c)
			}
			kind := fault.NotAllowed
			if route.Method == http.MethodGet {
				kind = fault.NotFound
			}
			return kind.Errorf("inspection rules need API version 1.%d or later", inspectionRulesSince)
		}
	}
	return routes
}

func onRule(handle func(c *gin.Context, uuid string) error) api.Handler {
	return func(c *gin.Context) error {
		uuid, isUUID := node.ParseUUID(c.Param("rule"))
		if !isUUID {
			return fault.Invalid.Errorf("%.64q is not the UUID of an inspection rule", c.Param("rule"))
		}
		return handle(c, uuid)
	}
}

// ruleDocument hides a sensitive rule's content from everybody, and any rule's passwords from all but admins.
func ruleDocument(c *gin.Context, rule rules.IronicRule) (doc jsondoc.Object, err error) {
	switch {
	case rule.Sensitive:
		rule.Conditions = nil
		rule.Actions = nil
	case api.Role(c) != auth.Admin:
		rule = rule.WithoutSecrets()
	}
	if err := jsondoc.Convert(rule, &doc); err != nil {
		return nil, err
	}
	doc["links"] = links(c, "/inspection_rules/"+rule.UUID)
	return doc, nil
}

func (h InspectionRules) create(c *gin.Context) error {
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	rule, err := h.Engine.CreateIronicRule(c.Request.Context(), body)
	if err != nil {
		return err
	}
	doc, err := ruleDocument(c, rule)
	if err != nil {
		return err
	}
	return created(c, doc)
}

func (h InspectionRules) show(c *gin.Context, uuid string) error {
	rule, err := h.Engine.IronicRule(c.Request.Context(), uuid)
	if err != nil {
		return err
	}
	doc, err := ruleDocument(c, rule)
	if err != nil {
		return err
	}
	return inspectionRules.show(c, doc)
}

func (h InspectionRules) patch(c *gin.Context, uuid string) error {
	patch, err := inspectionRules.readPatch(c)
	if err != nil {
		return err
	}
	rule, err := h.Engine.EditIronicRule(c.Request.Context(), uuid, func(doc jsondoc.Object) error { return patch.Apply(doc, inspectionRules.fields) })
	if err != nil {
		return err
	}
	doc, err := ruleDocument(c, rule)
	return api.Reply(c, http.StatusOK, doc, err)
}

func (h InspectionRules) delete(c *gin.Context, uuid string) error {
	err := h.Engine.DeleteIronicRule(c.Request.Context(), uuid)
	return api.Reply(c, http.StatusNoContent, nil, err)
}

func (h InspectionRules) list(c *gin.Context) error {
	if err := onlyParameters(c, pageParameters, []string{"phase"}); err != nil {
		return err
	}
	return inspectionRules.list(c, func(page store.Page) ([]jsondoc.Object, error) {
		all, err := h.Engine.IronicRules(c.Request.Context())
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(r rules.IronicRule) bool { return r.Phase != cmp.Or(c.Query("phase"), r.Phase) })
		all, err = pageOfRules(all, page)
		if err != nil {
			return nil, err
		}
		docs := make([]jsondoc.Object, len(all))
		for i, rule := range all {
			if docs[i], err = ruleDocument(c, rule); err != nil {
				return nil, err
			}
		}
		return docs, nil
	})
}

// ruleSortKeys give the text that a rule is sorted by. Equal ones keep the order of creation.
var ruleSortKeys = map[string]func(rules.IronicRule) string{
	"id":          func(rules.IronicRule) string { return "" },
	"created_at":  func(rules.IronicRule) string { return "" },
	"uuid":        func(r rules.IronicRule) string { return r.UUID },
	"phase":       func(r rules.IronicRule) string { return r.Phase },
	"priority":    func(r rules.IronicRule) string { return fmt.Sprintf("%04d", r.Priority) },
	"sensitive":   func(r rules.IronicRule) string { return fmt.Sprint(r.Sensitive) },
	"description": func(r rules.IronicRule) string { return *cmp.Or(r.Description, new("")) },
	"updated_at":  func(r rules.IronicRule) string { return cmp.Or(r.UpdatedAt, &time.Time{}).Format(time.RFC3339) },
}

// pageOfRules sorts and pages in memory, as the database holds the rules encrypted.
func pageOfRules(all []rules.IronicRule, page store.Page) ([]rules.IronicRule, error) {
	keyOf, canSort := ruleSortKeys[cmp.Or(page.SortKey, "id")]
	if !canSort {
		return nil, fault.Invalid.Errorf("inspection rules cannot be sorted by %.64q", page.SortKey)
	}
	slices.SortStableFunc(all, func(a, b rules.IronicRule) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	if page.Descending {
		slices.Reverse(all)
	}
	if page.Marker != "" {
		last := slices.IndexFunc(all, func(r rules.IronicRule) bool { return r.UUID == page.Marker })
		if last < 0 {
			return nil, fault.NotFound.Errorf("the marker %s is no inspection rule", page.Marker)
		}
		all = all[last+1:]
	}
	return all[:min(len(all), page.Limit)], nil
}
