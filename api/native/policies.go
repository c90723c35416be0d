package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/search"
	"muster/internal/node/selection"
	"muster/internal/processing/dryrun"
	"muster/internal/processing/policyset"
	"muster/internal/registry"
	"muster/internal/run"
)

// Policies serves the state of the policies, and the questions that they answer about nodes.
type Policies struct {
	Engine *policyset.Engine
	Fleet  dryrun.Fleet
	Nodes  registry.NodeFinder
	Search search.Service
	Spool  *api.Spool // Not the one for reports, so that a large plan cannot delay them.
}

// Routes returns the routes. Those that run the caller's Rego are for admins.
func (h Policies) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/policies", auth.Reader, h.status),
		api.Post("/v1/policies/plan", auth.Admin, h.plan),
		api.Get("/v1/introspection/:node/explain", auth.Admin, h.explain),
		api.Get("/v1/introspection/:node/policy-input", auth.Admin, h.input),
		api.Post("/v1/fleet/find", auth.Admin, h.find),
	}
}

func (h Policies) status(c *gin.Context) error {
	status, err := h.Engine.Status(c.Request.Context())
	return api.Reply(c, http.StatusOK, status, err)
}

func (h Policies) explain(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	uuid, err := registry.UUIDOf(c.Request.Context(), h.Nodes, c.Param("node"))
	if err != nil {
		return err
	}
	explanation, err := h.Engine.Explain(c.Request.Context(), uuid, source)
	return api.Reply(c, http.StatusOK, explanation, err)
}

func (h Policies) input(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	set, err := h.Engine.Current(c.Request.Context())
	if err != nil {
		return err
	}
	input, err := h.Fleet.From(source).Input(c.Request.Context(), set, c.Param("node"))
	return api.Reply(c, http.StatusOK, input, err)
}

func (h Policies) plan(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	var req client.PlanRequest
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	fleet, err := h.fleetOf(c, source, req.Request)
	if err != nil {
		return err
	}
	candidate, err := h.Engine.Candidate(c.Request.Context(), req.Files)
	if err != nil {
		return err
	}
	return streamDryRun(c, fleet, func(fleet dryrun.Fleet, each func(dryrun.NodePlan) error) (dryrun.Totals, error) {
		return fleet.Plan(c.Request.Context(), candidate, each)
	})
}

func (h Policies) find(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	var req client.FindRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	fleet, err := h.fleetOf(c, source, req.Request)
	if err != nil {
		return err
	}
	set, err := h.Engine.Current(c.Request.Context())
	if err != nil {
		return err
	}
	query, err := set.Search(c.Request.Context(), req.Expression)
	if err != nil {
		return err
	}
	return streamDryRun(c, fleet, func(fleet dryrun.Fleet, each func(dryrun.Match) error) (dryrun.Found, error) {
		return fleet.Find(c.Request.Context(), query, each)
	})
}

func (h Policies) fleetOf(c *gin.Context, source run.Source, among selection.Request) (dryrun.Fleet, error) {
	fleet := h.Fleet.From(source)
	if among.Empty() {
		return fleet, nil
	}
	uuids, err := h.Search.Select(c.Request.Context(), among)
	fleet.Only = make(map[string]bool, len(uuids))
	for _, uuid := range uuids {
		fleet.Only[uuid] = true
	}
	return fleet, err
}
