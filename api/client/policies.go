package client

import (
	"context"

	"muster/internal/node/selection"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/dryrun"
	"muster/internal/processing/policyset"
	"muster/internal/run"
	"muster/policies"
)

// PlanRequest holds candidate policies.
type PlanRequest struct {
	Files policies.Files `json:"files"`
	selection.Request
}

// PlanResult says what candidate policies would do to each node.
type PlanResult = FleetResult[dryrun.NodePlan, dryrun.Totals]

// Plan tries candidate policies on the selected nodes, and changes nothing.
func (c *Client) Plan(ctx context.Context, files policies.Files, query FleetQuery) (PlanResult, error) {
	return queryFleet[dryrun.NodePlan, dryrun.Totals](ctx, c, "/v1/policies/plan", query, PlanRequest{Files: files, Request: query.Among})
}

// PolicyStatus returns the state of the policy source, and the revision in force.
func (c *Client) PolicyStatus(ctx context.Context) (policyset.Status, error) {
	return get[policyset.Status](ctx, c, "/v1/policies")
}

// Explain says which policy or rule did what in a node's last run.
func (c *Client) Explain(ctx context.Context, ident string, source run.Source) (policyset.Explanation, error) {
	return get[policyset.Explanation](ctx, c, withSource(inspectionPath(ident)+"/explain", source))
}

// PolicyInput returns what the policies would get as input for a node's last processed report.
func (c *Client) PolicyInput(ctx context.Context, ident string, source run.Source) (jsondoc.Object, error) {
	return get[jsondoc.Object](ctx, c, withSource(inspectionPath(ident)+"/policy-input", source))
}
