package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"muster/internal/inspection/export"
)

// ExportTable calls each with every row of a table as it arrives, so that memory does not grow with the fleet.
func (c *Client) ExportTable(ctx context.Context, table string, req export.Request, each func(row json.RawMessage) error) (export.Totals, error) {
	body, err := json.Marshal(req)
	if err != nil {
		return export.Totals{}, err
	}
	reply, err := c.open(ctx, http.MethodPost, "/v1/fleet/tables/"+url.PathEscape(table), body)
	if err != nil {
		return export.Totals{}, err
	}
	defer reply.Close()
	return readTable(reply, each)
}

func readTable(reply io.Reader, each func(row json.RawMessage) error) (export.Totals, error) {
	return readFleetResult[export.Totals](reply, "the export is not complete", func(entry json.RawMessage) error {
		var n export.Node[json.RawMessage]
		if err := json.Unmarshal(entry, &n); err != nil {
			return err
		}
		for _, row := range n.Rows {
			if err := each(row); err != nil {
				return err
			}
		}
		return nil
	})
}
