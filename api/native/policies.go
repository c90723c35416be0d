package native

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/platform/secret"
	"muster/internal/processing/policyset"
	"muster/internal/registry"
	"muster/policies"
)

// Policies serves the state of the policies, and the questions that they answer about nodes.
type Policies struct {
	Fleet policyset.Fleet
	Nodes registry.NodeFinder
	Spool *api.Spool // not the reports' own, which a plan must not hold up
}

// Routes returns the routes. Those that run the caller's Rego are for admins.
func (h Policies) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/policies", auth.Reader, h.status),
		api.Post("/v1/policies/plan", auth.Admin, h.plan),
		api.Get("/v1/introspection/:node/explain", auth.Admin, h.explain),
		api.Post("/v1/fleet/find", auth.Admin, h.find),
	}
}

// PlanRequest holds candidate policies.
type PlanRequest struct {
	Files policies.Files `json:"files"`
}

// FindRequest holds a Rego expression.
type FindRequest struct {
	Expression string `json:"expression"`
}

// Survey is the answer to a question about every node.
type Survey[Node, Totals any] struct {
	Nodes  []Node  `json:"nodes"`
	Totals *Totals `json:"totals,omitempty"`
	Error  string  `json:"error,omitempty"` // why it ended early
}

func (h Policies) status(c *gin.Context) error {
	status, err := h.Fleet.Engine.Status(c.Request.Context())
	return api.Reply(c, http.StatusOK, status, err)
}

func (h Policies) explain(c *gin.Context) error {
	uuid, err := registry.UUIDOf(c.Request.Context(), h.Nodes, c.Param("node"))
	if err != nil {
		return err
	}
	explanation, err := h.Fleet.Engine.Explain(c.Request.Context(), uuid)
	return api.Reply(c, http.StatusOK, explanation, err)
}

func (h Policies) plan(c *gin.Context) error {
	var req PlanRequest
	if err := h.Spool.WithBody(c, func(body []byte) error { return api.DecodeJSON(body, &req) }); err != nil {
		return err
	}
	candidate, err := h.Fleet.Engine.Candidate(c.Request.Context(), req.Files)
	if err != nil {
		return err
	}
	return stream(c, func(each func(policyset.NodePlan) error) (policyset.Totals, error) {
		return h.Fleet.Plan(c.Request.Context(), candidate, each)
	})
}

func (h Policies) find(c *gin.Context) error {
	var req FindRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	set, err := h.Fleet.Engine.Current(c.Request.Context())
	if err != nil {
		return err
	}
	search, err := set.Search(req.Expression)
	if err != nil {
		return err
	}
	return stream(c, func(each func(policyset.Match) error) (policyset.Found, error) {
		return h.Fleet.Find(c.Request.Context(), search, each)
	})
}

// stream writes a Survey node by node, so that memory does not grow with the fleet.
// A failure before the first node is an ordinary error reply.
func stream[Node, Totals any](c *gin.Context, survey func(each func(Node) error) (Totals, error)) error {
	const opening = `{"nodes":[`
	write := func(prefix string, value any, suffix string) error {
		text, err := json.Marshal(value)
		if err == nil {
			c.Header("Content-Type", "application/json; charset=utf-8")
			_, err = fmt.Fprintf(c.Writer, "%s%s%s\n", prefix, text, suffix)
		}
		return err
	}
	next, closing := opening, opening+"],"
	totals, err := survey(func(n Node) error {
		prefix := next
		next, closing = ",", "],"
		return write(prefix, n, "")
	})
	if err == nil {
		return write(closing+`"totals":`, totals, "}")
	}
	if c.Writer.Written() {
		_ = write(closing+`"error":`, secret.MaskText(err.Error()), "}") // the caller may have gone
	}
	return err
}
