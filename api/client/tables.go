package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	return readTable(json.NewDecoder(reply), each)
}

// readTable reads a FleetResult, whose nodes come before its totals or its error.
func readTable(in *json.Decoder, each func(row json.RawMessage) error) (totals export.Totals, err error) {
	if err := skipTokens(in, json.Delim('{'), "nodes", json.Delim('[')); err != nil {
		return totals, err
	}
	for in.More() {
		var n export.Node[json.RawMessage]
		if err := in.Decode(&n); err != nil {
			return totals, errIncomplete(err)
		}
		for _, row := range n.Rows {
			if err := each(row); err != nil {
				return totals, err
			}
		}
	}
	if err := skipTokens(in, json.Delim(']')); err != nil {
		return totals, err
	}
	key, err := in.Token()
	if err != nil {
		return totals, errIncomplete(err)
	}
	if key == "totals" {
		return totals, errIncomplete(in.Decode(&totals))
	}
	var reason string
	if err := in.Decode(&reason); err != nil {
		return totals, errIncomplete(err)
	}
	return totals, errIncomplete(errors.New(reason))
}

func skipTokens(in *json.Decoder, expected ...json.Token) error {
	for _, want := range expected {
		got, err := in.Token()
		if err != nil {
			return errIncomplete(err)
		}
		if got != want {
			return errIncomplete(fmt.Errorf("the answer has %v in place of %v", got, want))
		}
	}
	return nil
}

func errIncomplete(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the export is not complete: %w", cause)
}
