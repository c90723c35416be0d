package client

import (
	"context"
	"net/http"
	"strconv"

	"muster/internal/inspection/history"
	"muster/internal/run"
)

// RefusedList is the reply of /v1/refused.
type RefusedList struct {
	Refused []run.Refusal `json:"refused"`
}

// Refused returns the newest reports that no inspection took.
func (c *Client) Refused(ctx context.Context, limit int) ([]run.Refusal, error) {
	list, err := get[RefusedList](ctx, c, "/v1/refused?limit="+strconv.Itoa(limit))
	return list.Refused, err
}

// Timeline returns the steps of one of a node's runs. An empty runID means the latest.
func (c *Client) Timeline(ctx context.Context, ident, runID string) (history.Timeline, error) {
	path := withQuery(inspectionPath(ident)+"/timeline", map[string]string{"run": runID})
	return get[history.Timeline](ctx, c, path)
}

// Logs returns the tar.gz of logs that came with a node's last report.
func (c *Client) Logs(ctx context.Context, ident string) ([]byte, error) {
	return c.send(ctx, http.MethodGet, inspectionPath(ident)+"/logs", nil)
}

// History returns a node's runs, and what changed in each.
func (c *Client) History(ctx context.Context, ident string) (history.History, error) {
	return get[history.History](ctx, c, inspectionPath(ident)+"/history")
}

// Diff compares the inventories of two runs.
func (c *Client) Diff(ctx context.Context, ident string, query history.DiffQuery) (history.Diff, error) {
	path := withQuery(inspectionPath(ident)+"/diff", map[string]string{"from": query.From, "to": query.To, "source": string(query.Source)})
	return get[history.Diff](ctx, c, path)
}
