package workflows_test

import (
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"muster/internal/config"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/testenv/networktest"
	"muster/worker"
	"muster/workflows"
)

// newNeutronRig is a rig with a filter, whose node has network_interface=neutron.
func newNeutronRig(t *testing.T, status string, more ...interceptor.WorkerInterceptor) (*rig, *networktest.Neutron) {
	r := newRig(t, true, more...)
	peer, settings := &networktest.Neutron{Status: status, After: r.do}, config.Default().Neutron
	settings.URL, settings.InspectionNetwork = "http://neutron.example", "inspection"
	for name, step := range worker.Networks(&network.Service{Store: r.db, Neutron: peer, Config: settings, Log: r.service.Log}, 0).Activities {
		r.env.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: name})
	}
	r.env.RegisterWorkflowWithOptions(workflows.ChangeNetwork, workflow.RegisterOptions{Name: run.NetworkWorkflow})
	_, err := r.db.UpdateNode(t.Context(), "n1", func(n *node.Node) error { n.NetworkInterface = "neutron"; return nil })
	r.ok(err)
	_, err = r.CreatePort(t.Context(), node.Port{NodeUUID: r.run.NodeUUID, Address: "52:54:00:00:00:02", PXEEnabled: true})
	r.ok(err)
	return r, peer
}

func TestAttachComesFirstAndDetachBeforeTheEnd(t *testing.T) {
	r, _ := newNeutronRig(t, neutron.Active)
	r.whileWaiting(r.report)
	r.ends("create open-filter prepare on judge close-filter delete off", "")
}

func TestATimeoutDetaches(t *testing.T) {
	r, _ := newNeutronRig(t, neutron.Active)
	r.ends("create open-filter prepare on close-filter delete off", "Introspection timeout")
}

func TestRepeatedStepsAndLostRepliesMakeOnePort(t *testing.T) {
	r, _ := newNeutronRig(t, neutron.Active, &twice{})
	r.failing("create", 1, fault.Unavailable)
	r.failing("delete", 1, fault.Unavailable)
	r.ends("create open-filter open-filter prepare on close-filter close-filter delete off off", "Introspection timeout")
}

func TestAPollFindsThePortWhoseEventWasLost(t *testing.T) {
	r, peer := newNeutronRig(t, neutron.Down)
	r.env.RegisterDelayedCallback(func() {
		peer.Edit(func(ports []neutron.Port) []neutron.Port { ports[0].Status = neutron.Active; return ports })
		r.ok(r.do("active"))
	}, time.Minute)
	r.whileWaiting(r.report)
	r.ends("create active open-filter prepare on judge close-filter delete off", "")
}

func TestAPortThatStaysDownKeepsTheMachineOff(t *testing.T) {
	r, _ := newNeutronRig(t, neutron.Down)
	r.ends("create delete close-filter", "timed out after 2m0s")
}

func TestAbortStopsTheAttach(t *testing.T) {
	r, peer := newNeutronRig(t, neutron.Down)
	r.env.RegisterDelayedCallback(func() { r.env.SignalWorkflow(run.SignalAbort, nil) }, 25*time.Second)
	r.ends("create delete close-filter", "Canceled by operator")
	if ports := peer.Ports(); len(ports) > 0 {
		t.Errorf("left: %+v", ports)
	}
}

func TestAFailedDetachFailsASuccessAndStillPowersOff(t *testing.T) {
	r, _ := newNeutronRig(t, neutron.Active)
	r.failing("delete", 1, fault.Invalid)
	r.whileWaiting(r.report)
	r.ends("create open-filter prepare on judge close-filter delete off", "could not detach the node from the inspection network: delete broke")
}
