package network_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/networktest"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	mac1, mac2 = "52:54:00:00:00:01", "52:54:00:00:00:02"
	vif1, vif2 = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
)

type noOutbox struct{}

func (noOutbox) SendRun(string)           {}
func (noOutbox) SendBoot(string)          {}
func (noOutbox) SendOperation(string)     {}
func (noOutbox) TrySignal(string, string) {}

type rig struct {
	*network.Service
	t           *testing.T
	db          *store.Store
	neutron     *networktest.Neutron
	inspections *inspection.Service
	node        string
}

// each runs a test on both databases, with a node that has one port to boot from and one other.
func each(t *testing.T, test func(r rig)) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		settings, quiet, nodes := config.Default(), slog.New(slog.DiscardHandler), &builtin.Registry{Store: db}
		settings.Neutron.URL, settings.Neutron.InspectionNetwork, settings.Neutron.CleaningNetwork = "http://neutron.example", "a", "b"
		r := rig{t: t, db: db, neutron: &networktest.Neutron{After: func(string) error { return nil }}}
		r.Service = &network.Service{Store: db, Neutron: r.neutron, Outbox: noOutbox{}, Config: settings.Neutron, Log: quiet}
		r.inspections = &inspection.Service{Store: db, Registry: nodes, Outbox: noOutbox{}, PreparesNetwork: true, Config: settings, Log: quiet}
		n, err := nodes.CreateMachine(t.Context(), node.Node{Name: "n1", Driver: "fake-hardware", NetworkInterface: "neutron"},
			[]node.Port{{Address: mac1, PXEEnabled: true}, {Address: mac2}})
		r.ok(err)
		r.node = n.UUID
		test(r)
	})
}

func (r rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// complete takes a change to its end, as its workflow would.
func (r rig) complete(op run.Operation, err error) {
	r.t.Helper()
	r.ok(err)
	if progress, err := r.Advance(r.t.Context(), op); err != nil || !progress.Done {
		r.t.Fatalf("%+v, %v", progress, err)
	}
	r.ok(r.End(r.t.Context(), op, ""))
}

func (r rig) request(action string, vifs ...network.VIF) (run.Operation, error) {
	if _, err := r.Request(r.t.Context(), "n1", network.Request{Action: action, VIFs: vifs}); err != nil {
		return run.Operation{}, err
	}
	return r.db.OperationOn(r.t.Context(), r.node)
}

func (r rig) inspect() run.Request {
	current, err := r.inspections.Start(r.t.Context(), inspection.Start{Node: "n1", ManageBoot: true})
	r.ok(err)
	req := run.Request{Run: current.ID, Node: r.node}
	r.complete(r.BeginForRun(r.t.Context(), req, network.AddInspection))
	return req
}

func (r rig) expectPorts(want int) []neutron.Port {
	r.t.Helper()
	ports := r.neutron.Ports()
	if len(ports) != want {
		r.t.Fatalf("want %d ports: %+v", want, ports)
	}
	return ports
}

func (r rig) repair() {
	r.t.Helper()
	_, err := r.Repair(r.t.Context())
	r.ok(err)
}

func TestALateDetachLeavesTheSuccessorsPort(t *testing.T) {
	each(t, func(r rig) {
		earlier := r.inspect()
		_, err := r.inspections.Abort(t.Context(), "n1")
		r.ok(err)
		detach, err := r.BeginForRun(t.Context(), earlier, network.RemoveInspection)
		later := r.inspect()
		r.complete(detach, err)
		r.repair()
		port := r.expectPorts(1)[0]
		state, err := r.Show(t.Context(), "n1")
		if err != nil || !strings.HasSuffix(port.Name, later.Run) || state.Ports[0].VIF != port.ID || state.Network != network.Inspection {
			r.t.Errorf("%+v, %+v, %v", port, state, err)
		}
	})
}

func TestRepairRemovesThePortOfARunThatEndedWithoutADetach(t *testing.T) {
	each(t, func(r rig) {
		req := r.inspect()
		r.repair()
		r.expectPorts(1)
		_, _, err := r.db.Finish(t.Context(), req.Run, "lost")
		r.ok(err)
		r.repair()
		r.expectPorts(0)
	})
}

func TestRepairRemovesAPortThatNeutronMadeAfterTheRemoval(t *testing.T) {
	each(t, func(r rig) {
		r.complete(r.request("add_cleaning_network"))
		late := r.expectPorts(1)[0]
		r.complete(r.request("remove_cleaning_network"))
		r.repair()
		r.neutron.Edit(func([]neutron.Port) []neutron.Port { return []neutron.Port{late, {ID: "not ours"}} })
		r.Config.RequestTimeout = 0
		r.repair()
		if left, err := r.db.Attachments(t.Context(), r.node); r.expectPorts(1)[0].ID != "not ours" || err != nil || len(left) > 0 {
			r.t.Errorf("%+v, %+v, %v", r.neutron.Ports(), left, err)
		}
	})
}

func TestAFailedRepeatKeepsThePortsThatWork(t *testing.T) {
	each(t, func(r rig) {
		r.complete(r.request("add_cleaning_network"))
		op, err := r.request("add_cleaning_network")
		r.ok(errors.Join(err, r.Undo(t.Context(), op), r.End(t.Context(), op, "timed out")))
		r.repair()
		r.expectPorts(1)
	})
}

func TestOnlyRecentChangesAreKept(t *testing.T) {
	each(t, func(r rig) {
		for range 22 {
			r.complete(r.request("remove_cleaning_network"))
		}
		if state, err := r.Show(t.Context(), "n1"); err != nil || len(state.Changes) != 20 {
			r.t.Errorf("%d changes, %v", len(state.Changes), err)
		}
	})
}

func TestAFailedTeardownLeavesTheNodeInServiceAndCanBeRepeated(t *testing.T) {
	each(t, func(r rig) {
		op, err := r.request("configure_tenant_networks", network.VIF{ID: vif1})
		r.ok(errors.Join(err, r.End(t.Context(), op, "")))
		_, err = r.db.UpdateNode(t.Context(), "n1", func(n *node.Node) error { n.ProvisionState = node.Active; return nil })
		r.ok(err)
		nodes := builtin.Registry{Store: r.db, Outbox: noOutbox{}}
		for range 2 {
			r.ok(nodes.Provision(t.Context(), "n1", "deleted"))
			op, err := r.db.OperationOn(t.Context(), r.node)
			r.ok(errors.Join(err, r.End(t.Context(), op, "Neutron is down")))
			if n, err := nodes.Node(t.Context(), "n1"); err != nil || n.ProvisionState != node.Active || !strings.Contains(n.LastError, "Neutron is down") {
				r.t.Errorf("%+v, %v", n, err)
			}
		}
	})
}

func TestBadRequestsChangeNothing(t *testing.T) {
	const configure = "configure_tenant_networks"
	each(t, func(r rig) {
		for want, req := range map[string]network.Request{
			"use one of add_inspection_network": {Action: "attach"},
			"neutron.provisioning_network":      {Action: "add_provisioning_network"},
			"takes no vifs":                     {Action: "add_cleaning_network", VIFs: []network.VIF{{ID: vif1}}},
			"is not the UUID":                   {Action: configure, VIFs: []network.VIF{{ID: "web"}}},
			"VIF " + vif1 + " is named twice":   {Action: configure, VIFs: []network.VIF{{ID: vif1}, {ID: vif1}}},
			"port " + mac1 + " is named twice":  {Action: configure, VIFs: []network.VIF{{ID: vif1, MAC: mac1}, {ID: vif2, MAC: mac1}}},
			`has no port "eth0"`:                {Action: configure, VIFs: []network.VIF{{ID: vif1, MAC: "eth0"}}},
			"3 are named":                       {Action: configure, VIFs: make([]network.VIF, 3)},
		} {
			if _, err := r.Request(t.Context(), "n1", req); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
				r.t.Errorf("%v, want %q", err, want)
			}
		}
		r.complete(r.request("add_cleaning_network"))
	})
}
