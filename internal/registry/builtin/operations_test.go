package builtin_test

import (
	"testing"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/storetest"
)

// startServer returns a simulated Redfish server that never posts a report.
func startServer(t *testing.T) *sim.Server {
	t.Helper()
	fleet, err := sim.Start(sim.Options{Count: 1})
	must(t, err)
	t.Cleanup(fleet.Close)
	server := fleet.Servers()[0]
	server.SetNeverReport(true)
	return server
}

func (f *fixture) operation(t *testing.T, nodeUUID string) run.Operation {
	t.Helper()
	op, err := f.store.OperationOn(t.Context(), nodeUUID)
	must(t, err)
	return op
}

// completeOperation does what the operation's workflow would.
func (f *fixture) completeOperation(t *testing.T, nodeUUID string) {
	t.Helper()
	op := f.operation(t, nodeUUID)
	must(t, f.registry.Operate(t.Context(), op))
	must(t, f.registry.EndOperation(t.Context(), op, ""))
}

func TestProvision(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	tests := map[string]struct {
		verb     string
		from, to node.ProvisionState
		wantKind fault.Kind
	}{
		"manage a new node":        {verb: "manage", from: node.Enroll, to: node.Manageable},
		"manage an available node": {verb: "manage", from: node.Available, to: node.Manageable},
		"manage after a failure":   {verb: "manage", from: node.InspectFailed, to: node.Manageable},
		"provide":                  {verb: "provide", from: node.Manageable, to: node.Available},
		"adopt":                    {verb: "adopt", from: node.Manageable, to: node.Active},
		"undeploy":                 {verb: "deleted", from: node.Active, to: node.Available},
		"manage an active node":    {verb: "manage", from: node.Active, to: node.Active, wantKind: fault.Invalid},
		"unsupported verb":         {verb: "clean", from: node.Manageable, to: node.Manageable, wantKind: fault.Invalid},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			n := f.addNode(t, node.Node{ProvisionState: test.from})
			wantKind(t, f.registry.Provision(t.Context(), n.UUID, test.verb), test.wantKind)
			equal(t, "state", f.node(t, n.UUID).ProvisionState, test.to)
			equal(t, "operations sent", f.sent, nil)
		})
	}
}

func TestManageVerifiesTheBMC(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	id := f.addNode(t, startServer(t).Node()).UUID

	must(t, f.registry.Provision(t.Context(), id, "manage"))
	equal(t, "state", f.node(t, id).ProvisionState, node.Verifying)
	must(t, f.registry.EndOperation(t.Context(), f.operation(t, id), "no answer"))
	equal(t, "state after a failure", f.node(t, id).ProvisionState, node.Enroll)
	equal(t, "last error", f.node(t, id).LastError, "could not read the power state: no answer")

	must(t, f.registry.Provision(t.Context(), id, "manage"))
	f.completeOperation(t, id)
	n := f.node(t, id)
	equal(t, "state after a success", n.ProvisionState, node.Manageable)
	equal(t, "power", n.PowerState, node.PowerOff)
	equal(t, "last error after a success", n.LastError, "")
	equal(t, "operations sent", f.sent, []string{id, id})
}

func TestPowerRequestsReachARunningMachine(t *testing.T) {
	tests := map[node.PowerState]struct {
		want        node.PowerState
		wantReboots int
	}{
		node.PowerOn:      {want: node.PowerOn},
		node.PowerOff:     {want: node.PowerOff},
		node.SoftPowerOff: {want: node.PowerOff},
		node.Reboot:       {want: node.PowerOn, wantReboots: 1},
		node.SoftReboot:   {want: node.PowerOn, wantReboots: 1},
	}
	for target, test := range tests {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, storetest.SQLite(t))
			server := startServer(t)
			server.SetPower(true)
			id := f.addNode(t, server.Node()).UUID

			n, err := f.registry.RequestPower(t.Context(), id, target)
			must(t, err)
			equal(t, "target", n.TargetPowerState, test.want)
			equal(t, "operations sent", f.sent, []string{id})

			f.completeOperation(t, id)
			equal(t, "the machine's power", server.Power(), test.want)
			equal(t, "reboots", len(server.PowerOnTimes())-1, test.wantReboots)
			equal(t, "the node's power", f.node(t, id).PowerState, test.want)
			equal(t, "target at the end", f.node(t, id).TargetPowerState, "")
		})
	}
}

func TestInvalidPowerRequests(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	_, err := f.registry.RequestPower(t.Context(), f.addNode(t, node.Node{}).UUID, "hibernate")
	wantKind(t, err, fault.Invalid)
	withoutAddress := f.addNode(t, node.Node{Driver: "redfish"})
	_, err = f.registry.RequestPower(t.Context(), withoutAddress.UUID, node.PowerOn)
	wantKind(t, err, fault.Invalid)
	equal(t, "operations sent", f.sent, nil)
}

func TestAnOperationLocksItsNode(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	id := f.addNode(t, node.Node{}, mac1).UUID
	_, err := f.registry.RequestPower(t.Context(), id, node.PowerOn)
	must(t, err)

	_, err = f.registry.RequestPower(t.Context(), id, node.PowerOff)
	wantKind(t, err, fault.Locked)
	_, err = f.registry.PatchNode(t.Context(), id, nil)
	wantKind(t, err, fault.Locked)
	wantKind(t, f.registry.Provision(t.Context(), id, "manage"), fault.Locked)
	wantKind(t, f.registry.DeletePort(t.Context(), f.ports(t, id)[0].UUID), fault.Locked)
	wantKind(t, f.registry.DeleteNode(t.Context(), id), fault.Locked)

	f.completeOperation(t, id)
	must(t, f.registry.DeleteNode(t.Context(), id))
}

func TestAnEndedOperationDoesNotDisturbTheNext(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	id := f.addNode(t, node.Node{}).UUID
	_, err := f.registry.RequestPower(t.Context(), id, node.PowerOn)
	must(t, err)
	ended := f.operation(t, id)
	must(t, f.registry.EndOperation(t.Context(), ended, "no answer"))
	equal(t, "last error", f.node(t, id).LastError, "could not reach power on: no answer")

	_, err = f.registry.RequestPower(t.Context(), id, node.PowerOff)
	must(t, err)
	before := f.node(t, id)
	must(t, f.registry.Operate(t.Context(), ended))
	must(t, f.registry.EndOperation(t.Context(), ended, "late"))
	equal(t, "node", f.node(t, id), before)
}

func TestBootStartsARunningMachineFromTheNetworkOnce(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	server := startServer(t)
	server.SetPower(true)
	n := f.addNode(t, server.Node())

	must(t, f.registry.PrepareBoot(t.Context(), n))
	equal(t, "power when prepared", server.Power(), node.PowerOff)
	must(t, f.registry.Boot(t.Context(), n))
	must(t, f.registry.Boot(t.Context(), n))
	equal(t, "network boots", server.Boots(), 1)
	equal(t, "power-ons", len(server.PowerOnTimes()), 2)
}
