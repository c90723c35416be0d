package native

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection"
	"muster/internal/inspection/findings"
	"muster/internal/platform/fault"
	"muster/internal/registry"
)

// Health starts inspections with tests, and serves the findings.
type Health struct {
	Inspections *inspection.Service
	Findings    findings.Service
	Nodes       registry.NodeFinder
}

// Routes returns the routes.
func (h Health) Routes() []api.Route {
	return []api.Route{
		api.Post("/v1/introspection/:node/tests", auth.Admin, h.start).AfterUpgrade(),
		api.Get("/v1/introspection/:node/findings", auth.Viewer, h.ofNode),
		api.Get("/v1/fleet/findings", auth.Viewer, h.ofFleet),
	}
}

func (h Health) start(c *gin.Context) error {
	var req client.TestRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	if len(req.Tests) == 0 {
		return fault.Invalid.Errorf("tests is empty; name one or more of cpu, memory and disk")
	}
	_, err := h.Inspections.Start(c.Request.Context(), inspection.Start{
		Node:         c.Param("node"),
		ManageBoot:   req.ManageBoot == nil || *req.ManageBoot,
		Tests:        req.Tests,
		TestDuration: time.Duration(req.Seconds) * time.Second,
	})
	return api.Reply(c, http.StatusAccepted, struct{}{}, err)
}

func (h Health) ofNode(c *gin.Context) error {
	n, err := h.Nodes.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	found, err := h.Findings.OfNode(c.Request.Context(), n.UUID)
	return api.Reply(c, http.StatusOK, found, err)
}

func (h Health) ofFleet(c *gin.Context) error {
	found, err := h.Findings.OfFleet(c.Request.Context())
	return api.Reply(c, http.StatusOK, found, err)
}
