package production_test

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/processing/policyset"
	"muster/internal/run"
	"muster/internal/sim"
)

func TestFrozenAndReplacedServices(t *testing.T) {
	top := StartTopology(t, "bmc.timeout=60s", "inspection.repair_period=2s", "policies.source=examples")
	servers := top.Simulate(sim.Options{Count: 31, BootTime: 100 * time.Millisecond})
	t.Run("S11 a worker without policies.source", func(t *testing.T) { testWorkerWithoutPolicies(t, top) })
	t.Run("S01 a worker that wakes writes nothing", func(t *testing.T) { testFrozenWorker(t, top, servers[:30]) })
	t.Run("S15 an empty Temporal", func(t *testing.T) { testEmptyTemporal(t, top, servers[30]) })
}

func testWorkerWithoutPolicies(t *testing.T, top *Topology) {
	revision := func() string {
		return Decode[policyset.Status](t, top.On(t).API(http.StatusOK, http.MethodGet, "/v1/policies", nil).Body).Revision
	}
	Eventually(t, "a revision to be in force", func() bool { return revision() != "" })
	health := FreeAddress(t)
	worker := top.StartRole("worker", "http://"+health, "api.health_listen="+health, "policies.source=")
	defer worker.Terminate()
	Eventually(t, "the worker to warn", func() bool { return strings.Contains(worker.Output(), "policies.source") || revision() == "" })
	if revision() == "" {
		t.Error("the policies are off")
	}
}

// testFrozenWorker freezes a worker while half of its machines wait for the reply to their
// boot device, and the other half for the reading that comes before their power-off.
func testFrozenWorker(t *testing.T, top *Topology, servers []*sim.Server) {
	s := top.On(t)
	frozen, other := top.Workers[0], top.Workers[1]
	other.Kill()
	booting, ending := servers[:len(servers)/2], servers[len(servers)/2:]
	for _, server := range servers {
		s.Provision(s.EnrolServer(server), "manage", node.Manageable)
	}
	for _, server := range ending {
		server.SetNeverReport(true)
		s.Begin(server.Node().Name)
		s.Await(server.Node().Name, run.Waiting)
	}
	for _, server := range servers {
		server.SetLatency(4 * time.Second)
	}
	for _, server := range booting {
		s.Begin(server.Node().Name)
	}
	Eventually(t, "a boot device to be set", func() bool { return len(booting[0].Writes()) > 0 })
	for _, server := range ending {
		s.Report(server.Report())
	}
	time.Sleep(2 * time.Second)
	frozen.Signal(syscall.SIGSTOP)
	defer frozen.Signal(syscall.SIGCONT)

	for _, server := range servers {
		server.SetLatency(0)
	}
	other.Revive()
	var writes []int
	for _, server := range servers {
		s.Await(server.Node().Name, run.Finished)
		s.Provision(server.Node().Name, "adopt", node.Active)
		server.StartWorkload()
		writes = append(writes, len(server.Writes()))
	}
	frozen.Signal(syscall.SIGCONT)
	AwaitReady(t, frozen.Process, frozen.URL)
	time.Sleep(3 * time.Second) // Its old attempts end within a heartbeat.
	for i, server := range servers {
		if late := server.Writes()[writes[i]:]; len(late) > 0 || server.Power() != node.PowerOn {
			t.Errorf("%s is in service, and took %v", server.Node().Name, late)
		}
	}
}

func testEmptyTemporal(t *testing.T, top *Topology, server *sim.Server) {
	s, name := top.On(t), server.Node().Name
	server.SetNeverReport(true)
	s.EnrolServer(server)
	s.Begin(name)
	s.Await(name, run.Waiting)
	top.ReplaceTemporal()

	isRepair := func(e history.TimelineStep) bool { return e.Step == "repair" }
	Eventually(t, "the repair pass to find the run", func() bool { return slices.ContainsFunc(s.Timeline(name).Events, isRepair) })
	Eventually(t, "the Schedule to be back", func() bool {
		_, err := Temporal(t, top.TemporalAddress).ScheduleClient().GetHandle(t.Context(), "muster-repair").Describe(t.Context())
		return err == nil
	})
	Contains(t, string(Expect(t, http.StatusOK, http.MethodGet, top.Workers[0].URL+"/metrics", nil).Body), `muster_schedule_missing{activity="repair"}`)
	// Temporal's loss is not the node's failure.
	s.Report(server.Report())
	s.Await(name, run.Finished)
	if server.Boots() != 1 || server.Power() != node.PowerOff {
		t.Errorf("it booted %d times and is in %s", server.Boots(), server.Power())
	}
}
