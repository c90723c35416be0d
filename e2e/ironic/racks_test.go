package ironic_test

import (
	"net/http"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
)

func testRacks(t *testing.T, s site) {
	s.run(t, "a batch of a rack", func(t *testing.T, s site) {
		inRack := node.Node{Extra: object{"rack": "beside-ironic"}}
		m, spared := s.manageable(inRack), s.manageable(inRack)
		s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+spared.uuid+"/maintenance", object{})
		id := s.StartBatch("--where", "rack=beside-ironic")
		s.awaitWaiting(m)
		s.Report(m.report(nil))
		s.CLI("batch", "watch", id).OK(t)
		equal(t, "counts", s.Batch(id).Counts, run.Counts{Total: 2, Finished: 1, Skipped: 1})
		AwaitListed(t, Temporal(t, s.temporal), `MusterRack = "beside-ironic" AND MusterBatch = "`+id+`"`, s.Timeline(m.uuid).WorkflowID)
		Contains(t, s.CLI("node", "list", "--where", "serial="+m.name, "--where", "state=finished").OK(t), m.uuid)
		Contains(t, s.CLI("find", spared.macs[0]).OK(t), spared.name, "beside-ironic")
	})
}
