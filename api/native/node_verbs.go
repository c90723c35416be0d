package native

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

// NodeVerbs edits nodes and changes their states, in either registry.
type NodeVerbs struct {
	Registry NodeOperator
	Store    RunReader
	Media    MediaGate
}

// NodeOperator is a registry that takes an operator's changes. It calls edit and check on the node as it is just before the change.
type NodeOperator interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	EditNode(ctx context.Context, ident string, edit func(*node.Node) error) (node.Node, error)
	SetMaintenance(ctx context.Context, ident string, on bool, reason string) error
	RequestPowerIf(ctx context.Context, ident string, target node.PowerState, check func(node.Node) error) error
	ProvisionIf(ctx context.Context, ident, verb string, check func(node.Node) error) error
}

// Routes returns the routes.
func (h NodeVerbs) Routes() []api.Route {
	return []api.Route{
		api.Patch("/v1/fleet/nodes/:node", auth.Admin, h.edit),
		api.Put("/v1/fleet/nodes/:node/maintenance", auth.Admin, h.maintenance),
		api.Put("/v1/fleet/nodes/:node/power", auth.Admin, h.power),
		api.Put("/v1/fleet/nodes/:node/provision", auth.Admin, h.provision),
		api.Get("/v1/fleet/nodes/:node/states", auth.Reader, h.states),
	}
}

func (h NodeVerbs) edit(c *gin.Context) error {
	var edit client.NodeEdit
	if err := api.ReadJSON(c, &edit); err != nil {
		return err
	}
	if err := checkEdit(edit); err != nil {
		return err
	}
	ctx := c.Request.Context()
	if err := h.Media.check(ctx, edit.Boot); err != nil {
		return err
	}
	if edit.BMC.Address != "" {
		// The run would power off the machine at the new address, and leave on the one that it booted.
		if err := h.checkNotInspected(ctx, c.Param("node"), "its BMC's address stays"); err != nil {
			return err
		}
	}
	n, err := h.Registry.EditNode(ctx, c.Param("node"), func(n *node.Node) error { return applyEdit(edit, n) })
	if err != nil {
		return err
	}
	return replyWithNode(c, http.StatusOK, h.Store, n)
}

func (h NodeVerbs) checkNotInspected(ctx context.Context, ident, consequence string) error {
	n, err := h.Registry.Node(ctx, ident)
	if err != nil {
		return err
	}
	latest, err := h.Store.LatestRunsOf(ctx, []string{n.UUID})
	if err != nil {
		return err
	}
	if r := latest[n.UUID]; r.Exists() && r.Open() {
		return fault.Conflict.Errorf("node %s is being inspected, so %s; wait for the inspection to end, or abort it", n.Label(), consequence)
	}
	return nil
}

func (h NodeVerbs) maintenance(c *gin.Context) error {
	var req client.MaintenanceRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	if req.Maintenance == nil {
		return fault.Invalid.Errorf("maintenance must be true or false")
	}
	if len(req.Reason) > node.MaxReason {
		return fault.Invalid.Errorf("the reason is longer than the limit of %d bytes", node.MaxReason)
	}
	kept := ""
	if *req.Maintenance {
		kept = req.Reason
	}
	err := h.Registry.SetMaintenance(c.Request.Context(), c.Param("node"), *req.Maintenance, kept)
	return api.Reply(c, http.StatusNoContent, nil, err)
}

// Ironic has more targets, such as those that deploy. They are not passed on.
var (
	powerTargets = []string{
		string(node.PowerOn), string(node.PowerOff), string(node.Reboot), string(node.SoftPowerOff), string(node.SoftReboot),
	}
	provisionTargets = []string{"manage", "provide", "adopt", "deleted"}
)

func (h NodeVerbs) power(c *gin.Context) error {
	target, check, err := h.readStateRequest(c, powerTargets)
	if err != nil {
		return err
	}
	err = h.Registry.RequestPowerIf(c.Request.Context(), c.Param("node"), node.PowerState(target), check)
	return api.Reply(c, http.StatusAccepted, nil, err)
}

func (h NodeVerbs) provision(c *gin.Context) error {
	verb, check, err := h.readStateRequest(c, provisionTargets)
	if err != nil {
		return err
	}
	err = h.Registry.ProvisionIf(c.Request.Context(), c.Param("node"), verb, check)
	return api.Reply(c, http.StatusAccepted, nil, err)
}

// readStateRequest returns the target, and the check that the node must pass when the change is made.
func (h NodeVerbs) readStateRequest(c *gin.Context, targets []string) (target string, check func(node.Node) error, err error) {
	var req client.StateRequest
	if err := api.ReadJSON(c, &req); err != nil {
		return "", nil, err
	}
	if !slices.Contains(targets, req.Target) {
		return "", nil, fault.Invalid.Errorf("target is %.64q; use one of %s", req.Target, strings.Join(targets, ", "))
	}
	if !req.BySelection {
		return req.Target, func(node.Node) error { return nil }, nil
	}
	return req.Target, checkNotSpared, h.checkNotInspected(c.Request.Context(), c.Param("node"), "a selection leaves it out")
}

func checkNotSpared(n node.Node) error {
	if reason := node.WhySpared(n.ProvisionState, n.Maintenance); reason != "" {
		return fault.Conflict.Errorf("a selection leaves out node %s: %s", n.Label(), reason)
	}
	return nil
}

func (h NodeVerbs) states(c *gin.Context) error {
	n, err := h.Registry.Node(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, client.NodeStates{
		PowerState:           n.PowerState,
		TargetPowerState:     n.TargetPowerState,
		ProvisionState:       n.ProvisionState,
		TargetProvisionState: n.TargetProvisionState,
		LastError:            secret.MaskText(n.LastError),
	}, err)
}
