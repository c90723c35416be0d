package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/bmc"
	"muster/internal/bmc/protocol"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/registry"
)

// OutOfBand serves the routes that only read a node's BMC.
type OutOfBand struct {
	Service *inspection.Service
	Nodes   registry.NodeFinder
	Checker BMCChecker
}

// BMCChecker logs in to a node's BMC, and finds what is wrong with it.
type BMCChecker interface {
	Check(ctx context.Context, n node.Node) bmc.Checked
}

// Routes returns the routes.
func (h OutOfBand) Routes() []api.Route {
	return []api.Route{
		api.Post("/v1/introspection/:node/out-of-band", auth.Admin, h.start).AfterUpgrade(),
		api.Post("/v1/fleet/nodes/:node/check", auth.Admin, h.check),
	}
}

func (h OutOfBand) start(c *gin.Context) error {
	_, err := h.Service.StartOutOfBand(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusAccepted, struct{}{}, err)
}

func (h OutOfBand) check(c *gin.Context) error {
	n, err := h.Nodes.Node(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	checked := h.Checker.Check(c.Request.Context(), n)
	return api.Reply(c, http.StatusOK, client.NodeCheck{
		UUID:       n.UUID,
		Name:       n.Name,
		OK:         len(checked.Problems) == 0,
		PowerState: checked.Power,
		Model:      checked.Model,
		Problems:   append([]protocol.Problem{}, checked.Problems...), // [] in JSON, never null
	}, nil)
}
