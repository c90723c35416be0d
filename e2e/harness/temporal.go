package harness

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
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

// Listed returns the sorted IDs of the workflows that a filter of the Temporal UI lists, or none if Temporal refuses it.
func Listed(t testing.TB, c client.Client, query string) (workflowIDs []string) {
	found, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
	if err != nil {
		t.Logf("%s: %v", query, err)
	}
	for _, execution := range found.GetExecutions() {
		workflowIDs = append(workflowIDs, execution.GetExecution().GetWorkflowId())
	}
	slices.Sort(workflowIDs)
	return slices.Compact(workflowIDs) // A batch has an execution for each time that it continued as new.
}

// AwaitListed waits until a filter lists these workflows, and no others.
func AwaitListed(t testing.TB, c client.Client, query string, workflowIDs ...string) {
	t.Helper()
	slices.Sort(workflowIDs)
	Eventually(t, fmt.Sprintf("%s to list %v", query, workflowIDs), func() bool { return slices.Equal(Listed(t, c, query), workflowIDs) })
}
