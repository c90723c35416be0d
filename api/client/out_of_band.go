package client

import (
	"context"
	"net/http"

	"muster/internal/bmc/protocol"
	"muster/internal/node"
)

// StartOutOfBand starts an inspection that only reads the node's BMC.
func (c *Client) StartOutOfBand(ctx context.Context, ident string) error {
	return c.do(ctx, http.MethodPost, inspectionPath(ident)+"/out-of-band")
}

// NodeCheck is what a login to a node's BMC found. What the BMC did not tell is empty.
type NodeCheck struct {
	UUID       string             `json:"uuid"`
	Name       string             `json:"name"`
	OK         bool               `json:"ok"` // there is no problem
	PowerState node.PowerState    `json:"power_state"`
	Model      string             `json:"model"`
	Problems   []protocol.Problem `json:"problems"`
}

// CheckNode reaches a node's BMC, and changes nothing.
func (c *Client) CheckNode(ctx context.Context, ident string) (NodeCheck, error) {
	return call[NodeCheck](ctx, c, http.MethodPost, nodePath(ident)+"/check", nil)
}
