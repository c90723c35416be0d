package core_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

// rack hands each subtest a simulated server of its own, enrolled.
func rack(d *Dev, count int) func(s Service) (*sim.Server, string) {
	servers := make(chan *sim.Server, count)
	for _, server := range d.Simulate(sim.Options{Count: count}) {
		servers <- server
	}
	return func(s Service) (*sim.Server, string) {
		server := <-servers
		return server, s.EnrolServer(server)
	}
}

// waiting returns a server that has booted and will never report.
func waiting(s Service, server *sim.Server, uuid string) (*sim.Server, string) {
	server.SetNeverReport(true)
	s.Begin(uuid)
	s.Await(uuid, run.Waiting)
	return server, uuid
}

func endsOff(t *testing.T, s Service, server *sim.Server, uuid string, want ...string) {
	t.Helper()
	Contains(t, s.AwaitError(uuid), want...)
	equal(t, "power", server.Power(), node.PowerOff)
}

func TestEveryFailureNamesItsCauseAndPowersOff(t *testing.T) {
	d := StartDev(t, "bmc.timeout=30s", "inspection.repair_period=2s", "inspection.hooks=$default_hooks,memory", "policies.source="+policyDir(t, `
package muster.site
fail contains "this rack is not ours" if input.node.extra.stranger
capabilities["site"] := "ours"`))
	next, temporal := rack(d, 14), Temporal(t, d.Temporal)
	hung := func(s Service) (*sim.Server, string) {
		server, uuid := next(s)
		return waiting(s, server, uuid)
	}

	parallel(t, d, "abort", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		s.CLI("abort", uuid).OK(t)
		equal(t, "error", s.AwaitError(uuid), "Canceled by operator")
		equal(t, "power", server.Power(), node.PowerOff)
		ended := s.Status(uuid)
		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"/abort", nil)
		equal(t, "end after a second abort", *s.Status(uuid).FinishedAt, *ended.FinishedAt)
	})
	parallel(t, d, "abort while a silent BMC holds up the start", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetSilent(true)
		s.Begin(uuid)
		s.CLI("abort", uuid).OK(t)
		equal(t, "error", s.AwaitError(uuid), "Canceled by operator")
		equal(t, "boots", server.Boots(), 0)
	})
	parallel(t, d, "ramdisk error", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetRamdiskError("disk on fire")
		if result := s.CLI("inspect", uuid, "--wait"); result.Status != 1 || !strings.Contains(result.Stdout, "disk on fire") {
			t.Errorf("%+v", result)
		}
		endsOff(t, s, server, uuid, "disk on fire")
		Contains(t, s.CLI("logs", uuid).OK(t), "==> ")
	})
	parallel(t, d, "wrong password", func(t *testing.T, s Service) {
		server, uuid := next(s)
		s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+uuid, `[{"op":"add","path":"/driver_info/redfish_password","value":"wrong"}]`)
		s.Begin(uuid)
		endsOff(t, s, server, uuid, "password")
		if events := fmt.Sprint(s.Timeline(uuid).Events); strings.Contains(events, "attempt") {
			t.Errorf("a refused password was tried again: %s", events)
		}
	})
	parallel(t, d, "boot device refused", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetRefuseBootDevice(true)
		s.Begin(uuid)
		endsOff(t, s, server, uuid, "boot device")
		equal(t, "power-ons", len(server.PowerOnTimes()), 0)
	})
	parallel(t, d, "fail policy", func(t *testing.T, s Service) {
		server, uuid := next(s)
		s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+uuid, `[{"op":"add","path":"/extra/stranger","value":true}]`)
		s.Begin(uuid)
		endsOff(t, s, server, uuid, "this rack is not ours")
		if properties := s.Node(uuid).Properties; properties["memory_mb"] == nil || properties["capabilities"] != nil {
			t.Errorf("want the hooks' results and no policy effect: %v", properties)
		}
		s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+uuid+"/data", nil)
		s.Metal(http.StatusNotFound, http.MethodGet, "/v1/nodes/"+uuid+"/inventory", nil)
	})
	parallel(t, d, "cancelled in Temporal", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		if err := temporal.CancelWorkflow(t.Context(), s.Timeline(uuid).WorkflowID, ""); err != nil {
			t.Fatal(err)
		}
		endsOff(t, s, server, uuid, "Canceled by operator")
	})
	parallel(t, d, "terminated in Temporal", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		if err := temporal.TerminateWorkflow(t.Context(), s.Timeline(uuid).WorkflowID, "", "test"); err != nil {
			t.Fatal(err)
		}
		endsOff(t, s, server, uuid, "terminated")
	})
	parallel(t, d, "deleted", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		s.Metal(http.StatusNoContent, http.MethodDelete, "/v1/nodes/"+uuid, nil)
		equal(t, "power", server.Power(), node.PowerOff)
		s.API(http.StatusNotFound, http.MethodGet, "/v1/introspection/"+uuid, nil)
	})
	parallel(t, d, "abort verb", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetNeverReport(true)
		s.Provision(uuid, "manage", node.Manageable)
		s.Provision(uuid, "inspect", node.InspectWait)
		s.Provision(uuid, "abort", node.InspectFailed)
		endsOff(t, s, server, uuid, s.Node(uuid).LastError)
		server.SetNeverReport(false)
		s.Provision(uuid, "inspect", node.Manageable)
		if n := s.Node(uuid); n.LastError != "" || n.InspectionFinishedAt.IsZero() {
			t.Errorf("after a good inspection: %+v", n)
		}
	})
	parallel(t, d, "F28 simultaneous starts make one boot, and a later start is clean", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetNeverReport(true)
		var starts sync.WaitGroup
		for range 6 {
			starts.Go(func() { s.Begin(uuid) })
		}
		starts.Wait()
		s.Await(uuid, run.Waiting)
		s.CLI("abort", uuid).OK(t)
		s.AwaitError(uuid)
		equal(t, "boots", server.Boots(), 1)
		server.SetNeverReport(false)
		s.Begin(uuid)
		equal(t, "error of the new run", s.Status(uuid).Error, nil)
		s.Await(uuid, run.Finished)
	})
	parallel(t, d, "F30 a machine that went into service is left alone", func(t *testing.T, s Service) {
		server, uuid := next(s)
		s.Provision(uuid, "manage", node.Manageable)
		waiting(s, server, uuid)
		s.Provision(uuid, "adopt", node.Active)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", server.Report())
		Contains(t, s.AwaitError(uuid), `"active"`)
		equal(t, "power", server.Power(), node.PowerOn)
		equal(t, "properties", len(s.Node(uuid).Properties), 0)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/introspection/"+uuid, nil)
	})
	parallel(t, d, "a start for a caller that boots replaces a managed run, and touches no power", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"?manage_boot=False", nil)
		equal(t, "state at the reply", s.Status(uuid).State, run.Waiting)
		s.Report(server.Report())
		s.Await(uuid, run.Finished)
		equal(t, "power", server.Power(), node.PowerOn)
	})
	parallel(t, d, "Temporal finds a run by node name and state", func(t *testing.T, s Service) {
		server, uuid := hung(s)
		query := fmt.Sprintf(`MusterNode = %q AND MusterState = "waiting"`, server.Node().Name)
		AwaitListed(t, temporal, query, s.Timeline(uuid).WorkflowID)
	})
	parallel(t, d, "Temporal finds a run by rack and batch, and a rename breaks nothing", func(t *testing.T, s Service) { findInTemporal(t, s, temporal) })
}

func TestTimeoutSaysHowFarTheNodeGot(t *testing.T) {
	d := StartDev(t, "inspection.timeout=5s", "bmc.timeout=1s")
	next := rack(d, 3)

	parallel(t, d, "F33 never calls back", func(t *testing.T, s Service) {
		server, uuid := next(s)
		waiting(s, server, uuid)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report(t, []string{"52:54:00:00:21:01"}, nil))
		endsOff(t, s, server, uuid, "Introspection timeout after 5s: powered on, never reported", "Unmatched reports meanwhile: 1", server.Ports()[0].Address)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue", server.Report())
	})
	parallel(t, d, "F33 a report came close", func(t *testing.T, s Service) {
		server, uuid := next(s)
		waiting(s, server, uuid)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/continue?node_uuid=00000000-0000-4000-8000-000000000000", server.Report())
		endsOff(t, s, server, uuid, "Introspection timeout", "came close", server.Ports()[0].Address)
	})
	parallel(t, d, "a BMC that is silent for a while is retried, as the timeline shows", func(t *testing.T, s Service) {
		server, uuid := next(s)
		server.SetSilent(true)
		s.Begin(uuid)
		Eventually(t, "a retry", func() bool { return strings.Contains(s.CLI("timeline", uuid).OK(t), "attempt 1 failed") })
		server.SetSilent(false)
		s.Await(uuid, run.Finished)
		equal(t, "boots", server.Boots(), 1)
	})
}

func TestQueuedNodeHasNoDeadlineAndCanBeAborted(t *testing.T) {
	d := StartDev(t, "inspection.power_on_delay=10m")
	next := rack(d, 2)
	_, first := next(d.Service)
	d.Begin(first)
	d.Await(first, run.Finished)

	server, second := next(d.Service)
	d.Begin(second)
	Eventually(t, "the queue", func() bool { return strings.Contains(d.CLI("timeline", second).OK(t), "queued to power on") })
	equal(t, "deadline", d.Timeline(second).Deadline, nil)
	d.CLI("abort", second).OK(t)
	equal(t, "error", d.AwaitError(second), "Canceled by operator")
	equal(t, "power-ons", len(server.PowerOnTimes()), 0)
}
