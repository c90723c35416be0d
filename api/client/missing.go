package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// MissingNodes are the nodes that have runs here, and that Ironic no longer shows.
type MissingNodes struct {
	Nodes []MissingNode `json:"nodes"`
	// Alarm says that most nodes have gone missing, so that none is forgotten unasked.
	Alarm bool `json:"alarm"`
}

// MissingNode is one of them.
type MissingNode struct {
	UUID  string    `json:"uuid"`
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
	// ForgetAt is when its data will be removed. It is nil if only an operator will remove it.
	ForgetAt *time.Time `json:"forget_at"`
}

// MissingNodes lists the nodes that Ironic no longer shows.
func (c *Client) MissingNodes(ctx context.Context) (MissingNodes, error) {
	return get[MissingNodes](ctx, c, "/v1/fleet/missing")
}

// ForgetNode removes the runs and reports of a missing node.
func (c *Client) ForgetNode(ctx context.Context, ident string) error {
	return c.do(ctx, http.MethodDelete, "/v1/fleet/missing/"+url.PathEscape(ident))
}
