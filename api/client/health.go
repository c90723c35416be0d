package client

import (
	"context"

	"muster/internal/hardware/health"
	"muster/internal/inspection/findings"
	"muster/internal/run"
)

// TestRequest asks for an inspection with tests.
type TestRequest struct {
	Tests      []health.Test `json:"tests"`
	Seconds    int32         `json:"seconds,omitempty"`     // for each test; 0 is the service's default
	ManageBoot *bool         `json:"manage_boot,omitempty"` // true if absent
}

// StartTests starts an inspection with tests.
func (c *Client) StartTests(ctx context.Context, ident string, req TestRequest) error {
	_, err := post[struct{}](ctx, c, inspectionPath(ident)+"/tests", req)
	return err
}

// TestProgress says how far a waiting run's tests are.
type TestProgress struct {
	Tests   []string `json:"tests"`
	Test    string   `json:"test"`    // the one that is running
	Percent int      `json:"percent"` // of that one
}

// ProgressOf returns nil unless the tests have begun.
func ProgressOf(t run.Testing) *TestProgress {
	if !t.Began() {
		return nil
	}
	return &TestProgress{Tests: t.Names(), Test: t.Test, Percent: t.Percent}
}

// Findings returns what is wrong with a node, and what is not measured.
func (c *Client) Findings(ctx context.Context, ident string) (findings.Node, error) {
	return get[findings.Node](ctx, c, inspectionPath(ident)+"/findings")
}

// FleetFindings returns the nodes that have findings.
func (c *Client) FleetFindings(ctx context.Context) (findings.Fleet, error) {
	return get[findings.Fleet](ctx, c, "/v1/fleet/findings")
}
