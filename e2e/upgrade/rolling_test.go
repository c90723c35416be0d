package upgrade_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

// previousRelease is the commit that users upgrade from.
const previousRelease = "1acff81"

func TestRollingUpgrade(t *testing.T) {
	old := Released(t, previousRelease)
	top := StartTopologyOf(t, old, "policies.source=examples", "inspection.repair_period=5s")
	work := startInspecting(t, top.Service)

	top.Binary = Muster(t)
	Contains(t, top.Muster("migrate").OK(t), "muster migrate --finalize")
	work.await("on the new schema")
	top.Workers[1].Kill()
	top.Workers[1].Revive()
	work.await("after an old worker has restarted on it")

	// Workers and APIs take turns, so that each kind of process meets the other release of both.
	for _, member := range []*Member{top.Workers[0], top.APIs[0], top.Workers[1], top.APIs[1]} {
		if status := member.Terminate(); status != 0 {
			t.Errorf("an old process exited with %d", status)
		}
		member.Argv[0] = top.Binary
		member.Revive()
		work.await("after replacing one " + member.Argv[1])
	}
	metrics := func() string { return string(top.API(http.StatusOK, http.MethodGet, "/metrics", nil).Body) }
	Contains(t, metrics(), "muster_upgrade_incomplete 1")
	first := work.servers[0].Node().Name
	Contains(t, top.Timeline(first).WorkflowID, "inspect/"+top.Node(first).UUID+"/")
	// The new examples read input that the previous release would refuse.
	Contains(t, string(top.API(http.StatusOK, http.MethodGet, "/v1/policies", nil).Body), "comes into force after")
	Contains(t, top.Muster("migrate", "--finalize").OK(t), "The upgrade is complete")
	Contains(t, metrics(), "muster_upgrade_incomplete 0")
	Eventually(t, "the new policies to come into force", func() bool { return top.CLI("policy", "status").Status == 0 })
	work.await("after finalizing")
	Eventually(t, "workflows to be named after their nodes", func() bool { return strings.HasPrefix(top.Timeline(first).WorkflowID, "inspect/"+first+"/") })
	work.stopAndVerify()

	for _, member := range top.Workers {
		if output := member.Output(); strings.Contains(output, "TMPRL1100") {
			t.Errorf("a workflow did not replay:\n%s", output)
		}
	}
	top.Binary = old
	late := top.StartRole("worker", "")
	if late.Wait() != 1 || !strings.Contains(late.Output(), "newer than this binary") {
		t.Errorf("the previous release started after the upgrade: %s", late.Output())
	}
}

// inspections keeps every server under inspection, one run after another.
type inspections struct {
	t       *testing.T
	service Service
	servers []*sim.Server

	stop      atomic.Bool
	operators sync.WaitGroup
	finished  atomic.Int64
}

func startInspecting(t *testing.T, s Service) *inspections {
	servers := s.Simulate(sim.Options{Count: 12, BootTime: 200 * time.Millisecond, BootSpread: 3 * time.Second})
	work := &inspections{t: t, service: s, servers: servers}
	for _, server := range servers {
		s.EnrolServer(server)
		server.SetPowerDelay(300 * time.Millisecond)
		work.operators.Go(func() {
			for !work.stop.Load() && work.inspect(server) {
				work.finished.Add(1)
			}
		})
	}
	t.Cleanup(func() {
		work.stop.Store(true)
		work.operators.Wait()
	})
	work.await("on the previous release")
	return work
}

// inspect takes a server through one run. Every request must succeed, as a drained process drops none.
func (w *inspections) inspect(server *sim.Server) bool {
	name := server.Node().Name
	api, err := client.New(client.Options{URL: w.service.Introspection, HTTP: Client})
	if err == nil {
		err = api.Start(w.t.Context(), name, client.StartOptions{})
	}
	var status client.Status
	for giveUp := time.Now().Add(Patience); err == nil && !status.Finished && time.Now().Before(giveUp); time.Sleep(200 * time.Millisecond) {
		status, err = api.Status(w.t.Context(), name)
	}
	if status.State != run.Finished {
		timeline, _ := api.Timeline(w.t.Context(), name, "")
		w.t.Errorf("%s is %s (%v): %+v", name, status.State, err, timeline.Events)
	}
	return status.State == run.Finished
}

// await lets as many runs finish as there are servers.
func (w *inspections) await(when string) {
	target := w.finished.Load() + int64(len(w.servers))
	Eventually(w.t, "runs to finish "+when, func() bool { return w.finished.Load() >= target || w.t.Failed() })
	w.t.Logf("%d runs have finished %s", w.finished.Load(), when)
}

func (w *inspections) stopAndVerify() {
	w.stop.Store(true)
	w.operators.Wait()
	boots := 0
	for _, server := range w.servers {
		boots += server.Boots()
		if server.Power() != node.PowerOff {
			w.t.Errorf("%s was left on", server.Node().Name)
		}
	}
	// A run finishes only after a boot, so more boots than runs would be a second one.
	if int64(boots) != w.finished.Load() {
		w.t.Errorf("%d boots for %d runs", boots, w.finished.Load())
	}
}

func TestThePreviousReleasesDirectoryAndCLI(t *testing.T) {
	old := Released(t, previousRelease)
	d := StartDevOf(t, old, t.TempDir(), Set("inspection.hooks=$all_hooks", "policies.source=examples")...)
	servers := d.Simulate(sim.Options{Count: 2})
	waiting, fresh := servers[0].Node().Name, servers[1].Node().Name
	servers[0].SetNeverReport(true)
	for _, server := range servers {
		d.EnrolServer(server)
	}
	d.Begin(waiting)
	d.Await(waiting, run.Waiting)
	inFlight := d.Timeline(waiting).WorkflowID
	d.Terminate()

	d.Argv[0] = Muster(t)
	d.Restart()
	d.Report(servers[0].Report())
	d.Await(waiting, run.Finished)
	if servers[0].Boots() != 1 || servers[0].Power() != node.PowerOff {
		t.Errorf("it booted %d times and is in %s", servers[0].Boots(), servers[0].Power())
	}
	if id := d.Timeline(waiting).WorkflowID; id != inFlight {
		t.Errorf("the workflow %s is now given as %s", inFlight, id)
	}
	temporal := Temporal(t, d.Temporal)
	Eventually(t, "the directory to gain the attribute for racks", func() bool {
		_, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: `MusterRack = "r1"`})
		return err == nil
	})
	d.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+fresh, []jsondoc.Object{{"op": "add", "path": "/extra/rack", "value": "r1"}})

	oldCLI := func(args ...string) string {
		return Run(t, []string{"MUSTER_URL=" + d.Introspection}, append([]string{old}, args...)...).OK(t)
	}
	Contains(t, oldCLI("inspect", fresh, "--wait"), "finished")
	named := []string{d.Timeline(fresh).WorkflowID}
	Contains(t, oldCLI("reapply", fresh, "--wait"), "finished")
	named = append(named, d.Timeline(fresh).WorkflowID)
	AwaitListed(t, temporal, `MusterRack = "r1"`, named...)
	oldCLI("abort", fresh)
	oldCLI("node", "import", WriteFile(t, "nodes.csv", "name,driver\nimported,fake-hardware\n"))
	oldCLI("node", "delete", "imported")
	// What the two CLIs print as JSON may differ only by what the new one adds.
	for _, command := range []string{
		"node list", "status", "show " + fresh, "timeline " + fresh, "history " + fresh, "diff " + fresh, "refused", "rule list",
		"policy explain " + fresh, "fleet outliers", "fleet cabling", "fleet find input.inventory.cpu.count>1",
	} {
		args := slices.Concat(strings.Fields(command), []string{"-o", "json"})
		holds(t, command, Decode[any](t, oldCLI(args...)), Decode[any](t, d.CLI(args...).OK(t)))
	}
}
