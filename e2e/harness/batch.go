package harness

import (
	"net/http"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"muster/internal/inspection/batch"
	"muster/internal/run"
)

// StartBatch runs `muster batch start` without asking, and returns the batch's ID.
func (s Service) StartBatch(args ...string) string {
	s.T.Helper()
	return Decode[batch.Status](s.T, s.CLI(append([]string{"batch", "start", "--yes", "-o", "json"}, args...)...).OK(s.T)).ID
}

// Batch reads a batch.
func (s Service) Batch(id string) batch.Details {
	s.T.Helper()
	return Decode[batch.Details](s.T, s.API(http.StatusOK, http.MethodGet, "/v1/batches/"+id, nil).Body)
}

// BatchHistories returns how many events each execution of a batch's workflow has, from the last back to the first.
func BatchHistories(t testing.TB, c client.Client, batchID string) (lengths []int64) {
	t.Helper()
	workflowID := run.Batch{ID: batchID}.WorkflowID()
	for execution := ""; execution != "" || lengths == nil; {
		described, err := c.DescribeWorkflowExecution(t.Context(), workflowID, execution)
		if err != nil {
			t.Fatal(err)
		}
		lengths = append(lengths, described.WorkflowExecutionInfo.HistoryLength)
		first, err := c.GetWorkflowHistory(t.Context(), workflowID, execution, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
		if err != nil {
			t.Fatal(err)
		}
		execution = first.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return lengths
}
