package client

import (
	"context"

	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
)

// FleetReport returns the verdicts of a selection.
func (c *Client) FleetReport(ctx context.Context, req report.Request) (report.Report, error) {
	return post[report.Report](ctx, c, "/v1/fleet/report", req)
}

// Verdict returns one node as a report has it.
func (c *Client) Verdict(ctx context.Context, ident string) (report.Node, error) {
	return get[report.Node](ctx, c, inspectionPath(ident)+"/verdict")
}

// Expectation is a file that expects one server's hardware of all nodes of its model.
type Expectation struct {
	Text    string          `json:"text"`
	Verdict summary.Verdict `json:"verdict"` // of that server
}

// ExpectationFrom returns the file for a node.
func (c *Client) ExpectationFrom(ctx context.Context, ident string) (Expectation, error) {
	return get[Expectation](ctx, c, inspectionPath(ident)+"/expectation")
}

// Accept accepts a node's findings.
func (c *Client) Accept(ctx context.Context, ident string, req verdicts.Accept) (verdicts.Decided, error) {
	return post[verdicts.Decided](ctx, c, inspectionPath(ident)+"/accept", req)
}

// WithdrawRequest chooses the findings that are to count again.
type WithdrawRequest struct {
	Findings finding.Choice `json:"findings,omitempty"`
}

// Withdraw takes back the acceptance of a node's findings.
func (c *Client) Withdraw(ctx context.Context, ident string, req WithdrawRequest) (verdicts.Decided, error) {
	return post[verdicts.Decided](ctx, c, inspectionPath(ident)+"/withdraw", req)
}
