package core_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// findInTemporal follows a batch's run through a rename of its node.
func findInTemporal(t *testing.T, s Service, temporal client.Client) {
	const mac = "52:54:00:00:71:01"
	uuid := s.Enrol(node.Node{Name: "as-racked", Extra: jsondoc.Object{"rack": "Hall 2/r7"}}, mac)
	batch := run.Batch{ID: s.StartBatch("as-racked")}
	Eventually(t, "the batch to start its run", func() bool { return s.Batch(batch.ID).Running == 1 })
	s.Await(uuid, run.Waiting)
	timeline := s.Timeline(uuid)
	equal(t, "workflow ID", timeline.WorkflowID, "inspect/as-racked/"+timeline.Run)
	AwaitListed(t, temporal, `MusterNode = "as-racked" AND MusterRack = "Hall 2/r7"`, timeline.WorkflowID)
	AwaitListed(t, temporal, fmt.Sprintf("MusterBatch = %q", batch.ID), timeline.WorkflowID, batch.WorkflowID())

	s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+uuid, []jsondoc.Object{{"op": "replace", "path": "/name", "value": "renamed"}})
	s.Report(report(t, []string{mac}, nil))
	s.Await(uuid, run.Finished)
	equal(t, "workflow ID after a rename", s.Timeline(uuid).WorkflowID, timeline.WorkflowID)
	Contains(t, summariesOf(t, temporal, timeline.WorkflowID),
		"Inspect `as-racked`", "Set the boot device, and power on", "Wait for the ramdisk's report", "Power off", "Record the result")

	s.CLI("node", "power", "on", "renamed").OK(t)
	Eventually(t, "the power operation to be listed by node and rack", func() bool {
		return len(Listed(t, temporal, `WorkflowType = "power" AND MusterNode = "renamed" AND MusterRack = "Hall 2/r7"`)) == 1
	})
}

func summariesOf(t *testing.T, temporal client.Client, workflowID string) string {
	var summaries []string
	for _, event := range History(t, temporal, workflowID).Events {
		summaries = append(summaries, string(event.GetUserMetadata().GetSummary().GetData()))
	}
	return strings.Join(summaries, "\n")
}

// startWithoutAttributes leaves the namespace as one that others prepared for the first release.
func startWithoutAttributes(t *testing.T, s Service, temporal client.Client) {
	_, err := temporal.OperatorService().RemoveSearchAttributes(t.Context(), &operatorservice.RemoveSearchAttributesRequest{
		Namespace: "default", SearchAttributes: []string{run.RackAttribute, run.BatchAttribute},
	})
	if err != nil {
		t.Fatal(err)
	}
	Eventually(t, "Temporal to forget the attributes", func() bool {
		_, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: `MusterRack = "r8"`})
		return err != nil
	})
	uuid := s.Enrol(node.Node{Name: "unlisted", Extra: jsondoc.Object{"rack": "r8"}}, "52:54:00:00:71:02")
	batchID := s.StartBatch("unlisted")
	Eventually(t, "the batch to start its run", func() bool { return s.Batch(batchID).Running == 1 })
	s.Await(uuid, run.Waiting)
	AwaitListed(t, temporal, `MusterNode = "unlisted"`, s.Timeline(uuid).WorkflowID)
}
