package registrytest

import (
	"strings"
	"testing"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// addRun makes a processing run the node's latest, and returns its ID.
func (c *contract) addRun(t *testing.T, nodeUUID string) string {
	t.Helper()
	previous, err := c.Store.LockLatestRun(t.Context(), nodeUUID)
	must(t, err)
	added, err := c.Store.AddRun(t.Context(), run.Run{
		ID:        uuid.NewString(),
		NodeUUID:  nodeUUID,
		Kind:      run.Inspection,
		State:     run.Processing,
		Outcome:   run.Reported,
		StartedAt: max(run.Now(), previous.StartedAt+1),
	}, previous, nil)
	must(t, err)
	return added.ID
}

// apply applies a plan that must raise no warning, and returns the machine afterwards.
func (c *contract) apply(t *testing.T, runID string, n node.Node, p plan.Plan) plan.Machine {
	t.Helper()
	warnings, err := c.Registry.Apply(t.Context(), runID, n, p)
	must(t, err)
	equal(t, "warnings", warnings, nil)
	return c.read(t, n.UUID)
}

// addMachineForFullPlan adds a machine with the two ports and the traits that fullPlan expects.
func (c *contract) addMachineForFullPlan(t *testing.T) plan.Machine {
	t.Helper()
	n := c.addMachine(t, 2).Node
	return c.apply(t, c.addRun(t, n.UUID), n, plan.Plan{AddTraits: []string{"CUSTOM_KEPT", "CUSTOM_STALE"}})
}

// fullPlan makes every kind of change. It deletes the first port and updates the second.
func (c *contract) fullPlan(machine plan.Machine) plan.Plan {
	updated := machine.Ports[1]
	return plan.Plan{
		Node: []plan.Change{
			{Path: "/properties/cpus", Value: jsondoc.Int(8)},
			{Path: "/extra/stale", Remove: true},
			{Path: "/resource_class", Value: "large"},
			{Path: "/maintenance", Value: true},
			{Path: "/maintenance_reason", Value: "a disk has gone"},
		},
		AddTraits:    []string{"CUSTOM_NEW"},
		RemoveTraits: []string{"CUSTOM_STALE"},
		DeletePorts:  machine.Ports[:1],
		UpdatePorts: []plan.PortEdit{{
			UUID:    updated.UUID,
			Address: updated.Address,
			Changes: []plan.Change{{Path: "/physical_network", Value: "storage"}},
		}},
		AddPorts: []node.Port{{Address: c.newMAC(), PXEEnabled: true, PhysicalNetwork: "provisioning"}},
	}
}

func (c *contract) testApply(t *testing.T) {
	before := c.addMachineForFullPlan(t)
	runID := c.addRun(t, before.Node.UUID)
	changes := c.fullPlan(before)

	after := c.apply(t, runID, before.Node, changes)
	equal(t, "properties", after.Node.Properties, jsondoc.Object{"cpus": jsondoc.Int(8)})
	equal(t, "extra", after.Node.Extra, jsondoc.Object{"kept": "yes"})
	equal(t, "resource class", after.Node.Text("resource_class"), "large")
	equal(t, "traits", after.Node.Traits, []string{"CUSTOM_KEPT", "CUSTOM_NEW"})
	equal(t, "maintenance", after.Node.Maintenance, true)
	equal(t, "maintenance reason", after.Node.MaintenanceReason, "a disk has gone")
	networks := map[string]string{}
	for _, port := range after.Ports {
		networks[port.Address] = port.PhysicalNetwork
	}
	equal(t, "physical networks by MAC", networks, map[string]string{
		before.Ports[1].Address:     "storage",
		changes.AddPorts[0].Address: "provisioning",
	})

	equal(t, "after a repeat", c.apply(t, runID, after.Node, changes), after)
}

func (c *contract) testApplyEndsMaintenance(t *testing.T) {
	n := c.addMachine(t, 0).Node
	for _, on := range []bool{true, false} {
		changes := plan.Plan{Node: []plan.Change{{Path: "/maintenance", Value: on}}}
		n = c.apply(t, c.addRun(t, n.UUID), n, changes).Node
		equal(t, "maintenance", n.Maintenance, on)
	}
}

func (c *contract) testApplyTakenMAC(t *testing.T) {
	owner := c.addMachine(t, 1)
	n := c.addMachine(t, 0).Node
	taken := owner.Ports[0].Address
	free := c.newMAC()
	changes := plan.Plan{AddPorts: []node.Port{{Address: taken}, {Address: free}}}

	warnings, err := c.Registry.Apply(t.Context(), c.addRun(t, n.UUID), n, changes)
	must(t, err)
	if len(warnings) != 1 || !strings.Contains(warnings[0], taken) {
		t.Errorf("warnings are %q, want one that names %s", warnings, taken)
	}
	equal(t, "ports", addresses(c.read(t, n.UUID).Ports), []string{free})
	equal(t, "the MAC's owner", c.read(t, owner.Node.UUID), owner)
}

func (c *contract) testApplyRefused(t *testing.T) {
	tests := map[string]struct {
		name  string
		trait string
		want  fault.Kind
	}{
		"taken name":    {name: c.addMachine(t, 0).Node.Name, trait: "CUSTOM_VALID", want: fault.Conflict},
		"invalid name":  {name: "not a name", trait: "CUSTOM_VALID", want: fault.Invalid},
		"invalid trait": {name: "valid", trait: "not a trait", want: fault.Invalid},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			before := c.addMachineForFullPlan(t)
			changes := c.fullPlan(before)
			changes.Node = append(changes.Node, plan.Change{Path: "/name", Value: test.name})
			changes.AddTraits = []string{test.trait}

			_, err := c.Registry.Apply(t.Context(), c.addRun(t, before.Node.UUID), before.Node, changes)
			if fault.KindOf(err) != test.want {
				t.Errorf("got %v, want an error of kind %s", err, test.want)
			}
			equal(t, "machine", c.read(t, before.Node.UUID), before)
		})
	}
}

func (c *contract) testApplyReplacedRun(t *testing.T) {
	before := c.addMachineForFullPlan(t)
	replaced := c.addRun(t, before.Node.UUID)
	c.addRun(t, before.Node.UUID)
	equal(t, "machine", c.apply(t, replaced, before.Node, c.fullPlan(before)), before)
}
