package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/processing/policyset"
	"muster/policies/rules"
)

// createdStatusSince is the minor version from which a new rule is answered with 201 in place of 200.
const createdStatusSince = 6

// Rules serves the JSON rules. Even reading them is for admins, as a rule may hold a password.
type Rules struct{ Engine *policyset.Engine }

// Routes returns the routes.
func (h Rules) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/rules", auth.Admin, h.list),
		api.Post("/v1/rules", auth.Admin, h.create),
		api.Delete("/v1/rules", auth.Admin, h.deleteAll),
		api.Get("/v1/rules/:rule", auth.Admin, h.show),
		api.Put("/v1/rules/:rule", auth.Admin, h.replace),
		api.Delete("/v1/rules/:rule", auth.Admin, h.delete),
		api.Get("/v1/rules/:rule/rego", auth.Admin, h.rego),
	}
}

// withLink gives a rule its link, which ironic-inspector writes without a host.
func withLink(rule rules.Rule) client.Rule {
	return client.Rule{Rule: rule, Links: client.SelfLink("/v1/rules/" + rule.UUID)}
}

func (h Rules) list(c *gin.Context) error {
	all, err := h.Engine.Rules(c.Request.Context())
	if err != nil {
		return err
	}
	summaries := make([]client.RuleSummary, len(all))
	for i, rule := range all {
		summaries[i] = withLink(rule).Summary()
	}
	return api.Reply(c, http.StatusOK, client.RuleList{Rules: summaries}, nil)
}

func (h Rules) create(c *gin.Context) error {
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	status := http.StatusCreated
	if api.Minor(c) < createdStatusSince {
		status = http.StatusOK
	}
	rule, err := h.Engine.CreateRule(c.Request.Context(), body)
	return api.Reply(c, status, withLink(rule), err)
}

func (h Rules) replace(c *gin.Context) error {
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	rule, err := h.Engine.ReplaceRule(c.Request.Context(), c.Param("rule"), body)
	return api.Reply(c, http.StatusOK, withLink(rule), err)
}

func (h Rules) show(c *gin.Context) error {
	rule, err := h.Engine.Rule(c.Request.Context(), c.Param("rule"))
	return api.Reply(c, http.StatusOK, withLink(rule), err)
}

func (h Rules) rego(c *gin.Context) error {
	rule, err := h.Engine.Rule(c.Request.Context(), c.Param("rule"))
	if err != nil {
		return err
	}
	text, err := rule.Rego()
	return api.Reply(c, http.StatusOK, client.CompiledRule{UUID: rule.UUID, Rego: text}, err)
}

func (h Rules) delete(c *gin.Context) error {
	err := h.Engine.DeleteRule(c.Request.Context(), c.Param("rule"))
	return deleted(c, err)
}

func (h Rules) deleteAll(c *gin.Context) error {
	err := h.Engine.DeleteRules(c.Request.Context())
	return deleted(c, err)
}

func deleted(c *gin.Context, err error) error {
	if err != nil {
		return err
	}
	c.Header("Content-Type", "text/plain")
	c.Status(http.StatusNoContent)
	return nil
}
