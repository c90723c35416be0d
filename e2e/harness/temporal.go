package harness

import (
	"log/slog"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"

	"muster/internal/config"
	"muster/internal/outbox/cluster"
)

// Temporal returns a client of the default namespace.
func Temporal(t testing.TB, address string) client.Client {
	t.Helper()
	c, err := cluster.Client(config.Temporal{Address: address, Namespace: "default"}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// History returns a workflow's history, once the workflow has closed.
func History(t testing.TB, c client.Client, workflowID string) *history.History {
	t.Helper()
	_ = c.GetWorkflow(t.Context(), workflowID, "").Get(t.Context(), nil) // a failed workflow has a history too
	var whole history.History
	events := c.GetWorkflowHistory(t.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			t.Fatal(err)
		}
		whole.Events = append(whole.Events, event)
	}
	return &whole
}
