package client

import (
	"context"
	"errors"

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

// FleetResult is the answer to a question about every node. The server sends it node by
// node, so a late failure cannot change the HTTP status: it sets Error in place of Totals.
type FleetResult[Node, Totals any] struct {
	Nodes  []Node  `json:"nodes"`
	Totals *Totals `json:"totals,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// queryFleet posts a question about every node. Unless it fails, the result has its Totals.
func queryFleet[Node, Totals any](ctx context.Context, c *Client, path string, request any) (FleetResult[Node, Totals], error) {
	result, err := post[FleetResult[Node, Totals]](ctx, c, path, request)
	if err != nil {
		return result, err
	}
	if result.Totals == nil {
		return result, errors.New("the service gave up part of the way: " + result.Error)
	}
	return result, nil
}

// Find evaluates a Rego expression on the selected nodes that have been inspected.
func (c *Client) Find(ctx context.Context, expression string, source run.Source, among selection.Request) (FindResult, error) {
	return queryFleet[dryrun.Match, dryrun.Found](ctx, c, withSource("/v1/fleet/find", source), FindRequest{Expression: expression, Request: among})
}

// Outliers returns the servers that differ from most others of their model.
func (c *Client) Outliers(ctx context.Context, source run.Source) (fleet.Outliers, error) {
	return get[fleet.Outliers](ctx, c, withSource("/v1/fleet/outliers", source))
}

// Cabling returns the switch port of each NIC.
func (c *Client) Cabling(ctx context.Context, source run.Source) (fleet.Cabling, error) {
	return get[fleet.Cabling](ctx, c, withSource("/v1/fleet/cabling", source))
}
