package client

import (
	"context"

	"muster/internal/node/selection"
	"muster/internal/platform/jsondoc"
)

// Export is nodes as a JSON node file has them.
type Export struct {
	Nodes []jsondoc.Object `json:"nodes"`
	// Withheld names the values that were left out of any node as secrets, such as driver_info.ipmi_password.
	Withheld []string `json:"withheld"`
}

// ExportNodes returns the selected nodes, or all if the selection is empty, in the order of their names.
func (c *Client) ExportNodes(ctx context.Context, request selection.Request) (Export, error) {
	return post[Export](ctx, c, "/v1/fleet/export", request)
}
