package core_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

func writesTo(server *sim.Server) (all []string) {
	for _, write := range server.Writes() {
		all = append(all, write.What)
	}
	return all
}

func expectOff(t *testing.T, s Service, server *sim.Server) {
	t.Helper()
	if server.Power() != node.PowerOff {
		t.Errorf("the machine is on, after %v: %+v", writesTo(server), s.Timeline(server.Node().Name).Events)
	}
}

func TestWorkThatOverlapsOnOneMachine(t *testing.T) {
	t.Parallel()
	d := StartDev(t)
	servers := d.Simulate(sim.Options{Count: 4})
	each := func(name string, test func(t *testing.T, s Service, server *sim.Server, name string)) {
		server := servers[0]
		servers = servers[1:]
		server.SetNeverReport(true)
		d.EnrolServer(server)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, d.On(t), server, server.Node().Name)
		})
	}
	each("S03 a run waits for a power operation", func(t *testing.T, s Service, server *sim.Server, name string) {
		server.SetPower(true)
		server.SetLatency(time.Second)
		s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+name+"/states/power", `{"target": "power off"}`)
		s.Begin(name)
		Eventually(t, "the first write", func() bool { return len(server.Writes()) > 0 })
		server.SetLatency(0)
		s.Await(name, run.Waiting)
		if got, want := writesTo(server), []string{"ForceOff", "boot Pxe", "On"}; !slices.Equal(got, want) {
			t.Errorf("the BMC took %v, want %v", got, want)
		}
	})
	each("S05 a report comes while the node is verifying", func(t *testing.T, s Service, server *sim.Server, name string) {
		s.Begin(name)
		s.Await(name, run.Waiting)
		server.SetLatency(2 * time.Second)
		s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+name+"/states/provision", `{"target": "manage"}`)
		s.Report(server.Report())
		time.Sleep(time.Second) // Processing, too, finds the node verifying.
		server.SetLatency(0)
		s.Await(name, run.Finished)
		expectOff(t, s, server)
		if n := s.Node(name); n.ProvisionState != node.Manageable || n.PowerState != node.PowerOff {
			t.Errorf("the node shows as %s and in %s", n.ProvisionState, n.PowerState)
		}
	})
	each("S06 a run whose caller boots replaces ours", func(t *testing.T, s Service, server *sim.Server, name string) {
		s.Begin(name)
		s.Await(name, run.Waiting)
		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+name+"?manage_boot=false", nil)
		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+name+"/abort", nil)
		s.AwaitError(name)
		expectOff(t, s, server)
	})
	each("S18 forty aborts and starts", func(t *testing.T, s Service, server *sim.Server, name string) {
		server.SetLatency(3 * time.Second)
		s.Begin(name)
		Eventually(t, "the first write", func() bool { return len(server.Writes()) > 0 })
		server.SetLatency(0)
		for range 40 {
			s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+name+"/abort", nil)
			s.Begin(name)
		}
		s.Await(name, run.Waiting)
	})
}

func TestS02ARebootThatIsInterruptedBootsOnce(t *testing.T) {
	t.Parallel()
	d := StartDev(t)
	server := d.Simulate(sim.Options{Count: 1})[0]
	uuid := d.EnrolServer(server)
	server.SetLatency(time.Second)
	d.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+uuid+"/states/power", `{"target": "rebooting"}`)
	Eventually(t, "the BMC to take On", func() bool { return len(server.PowerOnTimes()) > 0 })
	d.Restart()
	server.SetLatency(0)
	Eventually(t, "the operation to end", func() bool { return d.Node(uuid).TargetPowerState == "" })
	if got := writesTo(server); !slices.Equal(got, []string{"On"}) || d.Node(uuid).LastError != "" {
		t.Errorf("the BMC took %v; the node's error is %q", got, d.Node(uuid).LastError)
	}
}

func TestS16AnAbortThatTemporalForgetsIsSignalledAgain(t *testing.T) {
	t.Parallel()
	d := StartDev(t, "inspection.repair_period=2s")
	server := d.Simulate(sim.Options{Count: 1})[0]
	server.SetNeverReport(true)
	uuid := d.EnrolServer(server)
	d.Begin(uuid)
	d.Await(uuid, run.Waiting)
	time.Sleep(time.Second) // The workflow learns of that just after the row.
	d.Terminate()
	snapshot := t.TempDir()
	copyTemporalsFiles(t, d.Dir, snapshot)

	d.Restart()
	server.SetSilent(true) // so that the run cannot end before the rollback
	d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"/abort", nil)
	workflowID := d.Timeline(uuid).WorkflowID
	temporal := Temporal(t, d.Temporal)
	Eventually(t, "the power-off to begin", func() bool {
		described, err := temporal.DescribeWorkflowExecution(t.Context(), workflowID, "")
		return err == nil && len(described.GetPendingActivities()) > 0
	})
	d.Kill()
	copyTemporalsFiles(t, snapshot, d.Dir)
	server.SetSilent(false)

	d.Restart()
	Contains(t, d.AwaitError(uuid), run.AbortedText)
	expectOff(t, d.Service, server)
}

// copyTemporalsFiles replaces Temporal's databases in one directory by those of another.
func copyTemporalsFiles(t *testing.T, from, to string) {
	const pattern = "temporal*.db*"
	for _, path := range must(filepath.Glob(filepath.Join(to, pattern)))(t) {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
	Run(t, nil, slices.Concat([]string{"cp"}, must(filepath.Glob(filepath.Join(from, pattern)))(t), []string{to})...).OK(t)
}
