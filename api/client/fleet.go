package client

import (
	"context"

	"muster/internal/hardware/fleet"
	"muster/internal/node/selection"
	"muster/internal/processing/dryrun"
	"muster/internal/run"
)

// FindRequest holds a Rego expression.
type FindRequest struct {
	Expression string `json:"expression"`
	selection.Request
}

// FindResult lists the nodes for which an expression holds.
type FindResult = FleetResult[dryrun.Match, dryrun.Found]

// Find evaluates a Rego expression on the selected nodes that have been inspected.
func (c *Client) Find(ctx context.Context, expression string, query FleetQuery) (FindResult, error) {
	return queryFleet[dryrun.Match, dryrun.Found](ctx, c, "/v1/fleet/find", query, FindRequest{Expression: expression, Request: query.Among})
}

// Outliers returns the servers that differ from most others of their model.
func (c *Client) Outliers(ctx context.Context, source run.Source) (fleet.Outliers, error) {
	return get[fleet.Outliers](ctx, c, withSource("/v1/fleet/outliers", source))
}

// Cabling returns the switch port of each NIC.
func (c *Client) Cabling(ctx context.Context, source run.Source) (fleet.Cabling, error) {
	return get[fleet.Cabling](ctx, c, withSource("/v1/fleet/cabling", source))
}
