package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/processing/policyset"
	"muster/policies/rules"
)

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

// Rule is a whole rule.
type Rule struct {
	rules.Rule
	Links []api.Link `json:"links"`
}

// Summary leaves out the conditions and actions.
func (r Rule) Summary() RuleSummary {
	return RuleSummary{r.UUID, r.Description, r.Scope, r.Revert, r.Links}
}

// RuleSummary is a rule in a list.
type RuleSummary struct {
	UUID        string     `json:"uuid"`
	Description *string    `json:"description"`
	Scope       *string    `json:"scope"`
	Revert      bool       `json:"revert"`
	Links       []api.Link `json:"links"`
}

// RuleList is every rule, oldest first.
type RuleList struct {
	Rules []RuleSummary `json:"rules"`
}

// CompiledRule is the Rego that a rule runs as.
type CompiledRule struct {
	UUID string `json:"uuid"`
	Rego string `json:"rego"`
}

// linked gives a rule its link, which ironic-inspector writes without a host.
func linked(rule rules.Rule) Rule { return Rule{rule, selfLink("/v1/rules/" + rule.UUID)} }

func (h Rules) list(c *gin.Context) error {
	all, err := h.Engine.Rules(c.Request.Context())
	list := RuleList{make([]RuleSummary, len(all))}
	for i, rule := range all {
		list.Rules[i] = linked(rule).Summary()
	}
	return api.Reply(c, http.StatusOK, list, err)
}

func (h Rules) create(c *gin.Context) error {
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	status := http.StatusCreated
	if api.Minor(c) < 6 {
		status = http.StatusOK
	}
	rule, err := h.Engine.CreateRule(c.Request.Context(), body)
	return api.Reply(c, status, linked(rule), err)
}

func (h Rules) replace(c *gin.Context) error {
	body, err := api.ReadBody(c)
	if err != nil {
		return err
	}
	rule, err := h.Engine.ReplaceRule(c.Request.Context(), c.Param("rule"), body)
	return api.Reply(c, http.StatusOK, linked(rule), err)
}

func (h Rules) show(c *gin.Context) error {
	rule, err := h.Engine.Rule(c.Request.Context(), c.Param("rule"))
	return api.Reply(c, http.StatusOK, linked(rule), err)
}

func (h Rules) rego(c *gin.Context) error {
	rule, err := h.Engine.Rule(c.Request.Context(), c.Param("rule"))
	if err != nil {
		return err
	}
	text, err := rule.Rego()
	return api.Reply(c, http.StatusOK, CompiledRule{rule.UUID, text}, err)
}

func (h Rules) delete(c *gin.Context) error {
	return deleted(c, h.Engine.DeleteRule(c.Request.Context(), c.Param("rule")))
}

func (h Rules) deleteAll(c *gin.Context) error {
	return deleted(c, h.Engine.DeleteRules(c.Request.Context()))
}

func deleted(c *gin.Context, err error) error {
	if err == nil {
		c.Header("Content-Type", "text/plain")
	}
	return api.Reply(c, http.StatusNoContent, nil, err)
}
