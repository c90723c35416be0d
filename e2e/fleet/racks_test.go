package fleet_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"muster/api/client"
	"muster/e2e/harness"
	"muster/internal/inspection/batch"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

// racks is a service with four servers in each of the racks R1, R2, R3 and R10.
type racks struct {
	harness.Service
	temporal string
	servers  map[string]*sim.Server
}

func TestWorkByRack(t *testing.T) {
	t.Parallel()
	dev := harness.StartDev(t, "inspection.repair_period=1s")
	servers := map[string]*sim.Server{}
	for i, server := range dev.Simulate(sim.Options{Count: 16}) {
		n, rack := server.Node(), []int{10, 1, 2, 3}[i/4]
		n.Name = fmt.Sprintf("r%d-%d", rack, i%4+1)
		n.Extra["rack"] = fmt.Sprint("R", rack)
		dev.Enrol(n, server.Ports()[0].Address)
		servers[n.Name] = server
	}
	dev.Provision("r1-3", "manage", node.Manageable)
	dev.Provision("r1-3", "adopt", node.Active)
	dev.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/r1-4/maintenance", `{"reason": "=1+1"}`)
	for _, step := range []struct {
		name string
		run  func(racks, *testing.T)
	}{
		{"lists", racks.list}, {"guards", racks.guard}, {"find", racks.find}, {"a batch with failures", racks.failAndRetry},
		{"steering", racks.steer}, {"schedules", racks.schedule}, {"delete", racks.delete},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(racks{Service: dev.On(t), temporal: dev.Temporal, servers: servers}, t) })
	}
}

func (r racks) names(args ...string) string {
	r.T.Helper()
	text := r.CLI(append([]string{"node", "list", "--columns", "name", "-o", "csv"}, args...)...).OK(r.T)
	return strings.Join(strings.Fields(text)[1:], " ")
}

// boots has a digit for each server of a rack.
func (r racks) boots(rack string) (digits string) {
	for slot := range 4 {
		digits += fmt.Sprint(r.servers[fmt.Sprint(rack, "-", slot+1)].Boots())
	}
	return digits
}

func refused(t *testing.T, result harness.Result, parts ...string) {
	t.Helper()
	equal(t, 1, result.Status)
	harness.Contains(t, result.Stderr, parts...)
}

func (r racks) list(t *testing.T) {
	equal(t, "r1-1 r2-1 r3-1 r10-1", r.names("*-1"))
	equal(t, "r2-4 r10-4", r.names("--where", "rack=r2,R10", "--where", "name=*4"))
	equal(t, "r1-1 r1-2", r.names("--where", "rack=R1", "--where", "maintenance!=true", "--where", "provision_state!=active"))
	equal(t, true, strings.HasPrefix(r.names(), "r1-1 r1-2 r1-3 r1-4 r2-1"))
	equal(t, "name,rack,maintenance\nr1-4,R1,'=1+1\n", r.CLI("node", "list", "r1-4", "--columns", "name,rack,maintenance", "-o", "csv").OK(t))
	listed := harness.Decode[[]client.NodeSummary](t, r.CLIWithInput(strings.NewReader("\ufeffr2-2\r\n# spare\r\nr2-1, r3-1\r\n"), "node", "list", "-", "--where", "rack=R2", "-o", "json").OK(t))
	equal(t, []any{2, "r2-1", "R2"}, []any{len(listed), listed[0].Name, listed[0].Extra["rack"]})
	page := harness.Decode[client.NodeList](t, r.API(http.StatusOK, http.MethodGet, "/v1/fleet/nodes?where=rack%3DR2&limit=1&marker="+listed[0].UUID, nil).Body)
	equal(t, "r2-2", page.Nodes[0].Name)

	empty := r.CLI("status", "--where", "rack=R9", "-o", "json")
	equal(t, "[]\n", empty.OK(t))
	harness.Contains(t, empty.Stderr, "no node matches the selection: rack=R9")
	refused(t, r.CLI("node", "list", "--where", "rak=R1"), "did you mean rack?")
	refused(t, r.CLI("node", "list", "--columns", "rak"), "unknown column")
}

func (r racks) guard(t *testing.T) {
	inspect := []string{"inspect", "--where", "rack=R1"}
	shown := []string{"reboot and inspect 2 nodes: r1-1 r1-2", "(it is in service): r1-3", "(it is in maintenance): r1-4"}
	refused(t, r.CLI(inspect...), append(shown, "give --yes")...)
	refused(t, r.CLIWithInput(strings.NewReader("y\n"), inspect...), "give --yes")
	refused(t, r.CLIWithInput(harness.Typed(t, ""), inspect...), "Go on?", "nothing was done")
	refused(t, r.CLI("batch", "start", "r1-*"), append(shown, "give --yes")...)
	refused(t, r.CLIWithInput(strings.NewReader("\n"), "inspect", "-", "--yes"), "names no node")
	refused(t, r.CLI("inspect", "--where", "", "--yes"), "is not a test")
	refused(t, r.CLI("inspect", "--where", "rack=R9", "--yes"), "no node matches")
	refused(t, r.CLI("inspect", "r1-[34]", "--yes"), "every node of the selection is left out")
	harness.Contains(t, r.CLI(append(inspect, "--dry-run", "--yes")...).OK(t), shown...)
	harness.Contains(t, r.CLI("batch", "start", "--where", "rack=R1", "--dry-run").OK(t), shown...)
	equal(t, 16, len(strings.Fields(r.names("--where", "state=none"))))

	r.CLIWithInput(harness.Typed(t, "y"), append(inspect, "--wait")...).OK(t)
	equal(t, "1100", r.boots("r1"))
	r.CLI("inspect", "r1-4", "--wait").OK(t) // A node that is named by itself is neither spared nor asked about.
	equal(t, "r1-1 r1-2 r1-4", r.names("--where", "verdict=pass", "--where", "model=SIM-*"))
	harness.Contains(t, r.CLI("fleet", "find", "true", "--where", "maintenance=true").OK(t), "1 of 1")
	if cables := r.CLI("fleet", "cabling", "r1-2").OK(t); strings.Contains(cables, "\nr1-1") || !strings.Contains(cables, "r1-2") {
		t.Errorf("the cables of r1-2:\n%s", cables)
	}
}

func (r racks) find(t *testing.T) {
	harness.Contains(t, r.CLI("find", "5254.5E00.0502").OK(t), "r1-1", "R1", "mac", "eno2")
	harness.Contains(t, r.CLI("find", "tor-a1", "Eth1/5").OK(t), "r1-1", "tor-a1 Ethernet1/5")
	r.servers["r1-1"].EditHardware(func(h *sim.Hardware) { h.Disks[0].Serial = "NEW" })
	r.servers["r1-2"].EditHardware(func(h *sim.Hardware) { h.Disks[0].Serial = "SIM00005D1" })
	r.CLI("inspect", "r1-1", "r1-2", "--wait").OK(t)
	harness.Contains(t, r.CLI("find", "sim00005d1", "-o", "csv").OK(t), `r1-2,R1,disk,SIM00005D1,/dev/sda,"now, since`, "r1-1,R1,disk,SIM00005D1,/dev/sda,before")
	r.API(http.StatusOK, http.MethodGet, "/v1/fleet/search?text=SIM00005D1", nil) // for the OpenAPI description
	refused(t, r.CLI("find", "nothing"), "no node has")
}

func (r racks) failAndRetry(t *testing.T) {
	for _, name := range []string{"r2-1", "r2-2"} {
		r.servers[name].SetRefuseBootDevice(true)
	}
	id := r.StartBatch("--where", "rack=R2", "--at-once", "1", "--max-failures", "2")
	watched := r.CLI("batch", "watch", id)
	refused(t, watched, "the batch is paused")
	harness.Contains(t, watched.Stdout, "it pauses at 2 failures", "2 nodes: r2-1 r2-2", "could not boot")
	equal(t, "0000", r.boots("r2"))

	r.CLI("batch", "resume", id).OK(t)
	refused(t, r.CLI("batch", "watch", id), "2 of 4 failed")
	equal(t, run.Counts{Total: 4, Finished: 2, Failed: 2}, r.Batch(id).Counts)
	harness.Contains(t, r.CLI("batch", "show", id, "-o", "csv").OK(t), "r2-3,R2,finished,")
	for _, server := range r.servers {
		server.SetRefuseBootDevice(false)
	}
	refused(t, r.CLI("batch", "retry", id), "2 nodes: r2-1 r2-2", "give --yes")
	r.CLI("batch", "retry", id, "--yes", "--wait").OK(t)
	equal(t, "1111", r.boots("r2"))
	harness.Contains(t, r.CLI("batch", "list").OK(t), "the failed nodes of batch "+id)
}

func (r racks) steer(t *testing.T) {
	for slot := range 4 {
		r.servers[fmt.Sprint("r3-", slot+1)].SetNeverReport(true)
	}
	id := r.StartBatch("--where", "rack=R3", "--at-once", "2")
	harness.Eventually(t, "two boots", func() bool { return r.boots("r3") == "1100" })
	temporal, workflowID := harness.Temporal(t, r.temporal), run.Batch{ID: id}.WorkflowID()
	if err := temporal.TerminateWorkflow(t.Context(), workflowID, "", ""); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the batch to pause", func() bool { return r.Batch(id).Reason == "its Temporal workflow was terminated" })
	harness.Eventually(t, "its new workflow to be cancelled", func() bool {
		_ = temporal.CancelWorkflow(t.Context(), workflowID, "") // It may have yet to start.
		return r.Batch(id).State == run.BatchAborted
	})
	refused(t, r.CLI("batch", "watch", id), "was aborted")
	equal(t, run.Counts{Total: 4, Failed: 2, Skipped: 2}, r.Batch(id).Counts)
	equal(t, []any{"1100", node.PowerOff}, []any{r.boots("r3"), r.servers["r3-1"].Power()})
	refused(t, r.CLI("batch", "pause", id), "is aborted")
}

func (r racks) schedule(t *testing.T) {
	batches := func() (found []batch.Status) {
		for _, b := range harness.Decode[client.BatchList](t, r.API(http.StatusOK, http.MethodGet, "/v1/batches", nil).Body).Batches {
			if b.Schedule == "often" {
				found = append(found, b)
			}
		}
		return found
	}
	refused(t, r.CLI("schedule", "add", "reboots", "--cron", "0 2 * * *", "--all"), "each time that it is due", "give --yes")
	r.CLI("schedule", "add", "nightly", "--cron", "0 2 * * MON-FRI", "--time-zone", "Asia/Tokyo", "--all", "--method", "bmc").OK(t)
	r.CLI("schedule", "add", "often", "--every", "1s", "--where", "rack=R1", "--method", "bmc").OK(t)
	harness.Eventually(t, "two batches", func() bool { return len(batches()) >= 2 })
	r.CLI("schedule", "pause", "often").OK(t)
	both := batches()
	first := both[len(both)-1]
	equal(t, []any{4, true}, []any{first.Finished, !first.FinishedAt.After(both[len(both)-2].StartedAt)})

	listed := harness.Decode[client.ScheduleList](t, r.API(http.StatusOK, http.MethodGet, "/v1/schedules", nil).Body).Schedules
	nightly := harness.Temporal(t, r.temporal).ScheduleClient().GetHandle(t.Context(), "muster-batch-nightly")
	if err := nightly.Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "Temporal to have the schedule again, due when we say", func() bool {
		described, err := nightly.Describe(t.Context())
		return err == nil && len(described.Info.NextActionTimes) > 0 && described.Info.NextActionTimes[0].Equal(listed[0].NextAt)
	})
	harness.Contains(t, r.CLI("schedule", "list").OK(t), "Asia/Tokyo", "paused")
	r.CLI("schedule", "delete", "nightly").OK(t)
	harness.Eventually(t, "Temporal's schedule to go", func() bool {
		_, err := nightly.Describe(t.Context())
		return err != nil
	})
}

func (r racks) delete(t *testing.T) {
	refused(t, r.CLI("node", "delete", "r1-*"), "delete 2 nodes", "give --yes")
	r.CLI("node", "delete", "--where", "rack=R1", "--yes").OK(t)
	equal(t, "r1-3 r1-4", r.names("r1-*"))
	equal(t, "0000", r.boots("r10"))
}
