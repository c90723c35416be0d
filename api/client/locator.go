package client

import (
	"context"
	"net/http"

	"muster/internal/node"
)

// LocatorRequest switches a machine's locator light on or off.
type LocatorRequest struct {
	State node.LocatorState `json:"state"`
}

// SetLocator returns once the BMC has taken the change.
func (c *Client) SetLocator(ctx context.Context, ident string, state node.LocatorState) error {
	return c.changeNode(ctx, http.MethodPut, nodePath(ident)+"/locator", LocatorRequest{State: state})
}
