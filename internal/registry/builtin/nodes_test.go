package builtin_test

import (
	"fmt"
	"testing"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/testenv/storetest"
)

func TestCreateNodeNormalisesTheUUIDAndStartsInEnroll(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	n := f.addNode(t, node.Node{UUID: "AAAAAAAA222243338444555555555555"})
	equal(t, "UUID", n.UUID, "aaaaaaaa-2222-4333-8444-555555555555")
	equal(t, "state", n.ProvisionState, node.Enroll)
}

func TestARefusedMachineLeavesNothingBehind(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	existing := f.addNode(t, node.Node{Name: "taken"}, mac1)
	tests := map[string]struct {
		node  node.Node
		ports []node.Port
		want  fault.Kind
	}{
		"no driver":      {want: fault.Invalid},
		"unknown driver": {node: node.Node{Driver: "abacus"}, want: fault.Invalid},
		"bad UUID":       {node: node.Node{Driver: "ipmi", UUID: "1"}, want: fault.Invalid},
		"reserved name":  {node: node.Node{Driver: "ipmi", Name: "detail"}, want: fault.Invalid},
		"taken name":     {node: node.Node{Driver: "ipmi", Name: "taken"}, want: fault.Conflict},
		"taken UUID":     {node: node.Node{Driver: "ipmi", UUID: existing.UUID}, want: fault.Conflict},
		"taken MAC":      {node: node.Node{Driver: "ipmi"}, ports: []node.Port{{Address: mac2}, {Address: mac1}}, want: fault.Conflict},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := f.registry.CreateMachine(t.Context(), test.node, test.ports)
			wantKind(t, err, test.want)
			nodes, err := f.registry.Nodes(t.Context(), "", 10)
			must(t, err)
			equal(t, "nodes", nodes, []node.Node{existing})
		})
	}
}

func TestPatchNode(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.addNode(t, node.Node{Name: "old", Extra: jsondoc.Object{"a": "1", "b": "2"}})
	_, err := f.registry.PatchNode(t.Context(), "old", builtin.Patch{
		{Op: "replace", Path: "/name", Value: "new"},
		{Op: "remove", Path: "/extra/a"},
		{Op: "add", Path: "/extra/c", Value: "3"},
	})
	must(t, err)
	equal(t, "extra", f.node(t, "new").Extra, jsondoc.Object{"b": "2", "c": "3"})
}

func TestARefusedPatchChangesNothing(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.addNode(t, node.Node{Name: "taken"})
	tests := map[string]struct {
		state node.ProvisionState
		op    builtin.PatchOp
		want  fault.Kind
	}{
		"unknown field":    {op: builtin.PatchOp{Op: "add", Path: "/colour", Value: "red"}, want: fault.Invalid},
		"read-only field":  {op: builtin.PatchOp{Op: "add", Path: "/provision_state", Value: "active"}, want: fault.Invalid},
		"absent key":       {op: builtin.PatchOp{Op: "remove", Path: "/extra/absent"}, want: fault.Invalid},
		"wrong type":       {op: builtin.PatchOp{Op: "add", Path: "/properties", Value: "text"}, want: fault.Invalid},
		"unknown driver":   {op: builtin.PatchOp{Op: "add", Path: "/driver", Value: "abacus"}, want: fault.Invalid},
		"taken name":       {op: builtin.PatchOp{Op: "add", Path: "/name", Value: "taken"}, want: fault.Conflict},
		"while inspecting": {state: node.Inspecting, op: builtin.PatchOp{Op: "add", Path: "/name", Value: "free"}, want: fault.Conflict},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			before := f.addNode(t, node.Node{ProvisionState: test.state})
			valid := builtin.PatchOp{Op: "add", Path: "/extra/a", Value: "1"}
			_, err := f.registry.PatchNode(t.Context(), before.UUID, builtin.Patch{valid, test.op})
			wantKind(t, err, test.want)
			equal(t, "node", f.node(t, before.UUID), before)
		})
	}
}

func TestEditTraits(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	var fifty []string
	for i := range 50 {
		fifty = append(fifty, fmt.Sprintf("CUSTOM_%d", i))
	}
	tests := map[string]struct {
		add      []string
		want     []string
		wantKind fault.Kind
	}{
		"sorted, without repeats": {add: []string{"CUSTOM_B", "CUSTOM_A"}, want: []string{"CUSTOM_A", "CUSTOM_B"}},
		"invalid":                 {add: []string{"fast"}, want: []string{"CUSTOM_B"}, wantKind: fault.Invalid},
		"more than fifty":         {add: fifty, want: []string{"CUSTOM_B"}, wantKind: fault.Invalid},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			n := f.addNode(t, node.Node{Traits: []string{"CUSTOM_B"}})
			err := f.registry.EditTraits(t.Context(), n.UUID, func(traits []string) ([]string, error) {
				return append(traits, test.add...), nil
			})
			wantKind(t, err, test.wantKind)
			equal(t, "traits", f.node(t, n.UUID).Traits, test.want)
		})
	}
}

func TestEndingMaintenanceByPatchClearsTheReason(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	n := f.addNode(t, node.Node{})
	must(t, f.registry.SetMaintenance(t.Context(), n.UUID, true, "new disks"))
	n = f.node(t, n.UUID)
	equal(t, "maintenance", n.Maintenance, true)
	equal(t, "reason", n.MaintenanceReason, "new disks")

	n, err := f.registry.PatchNode(t.Context(), n.UUID, builtin.Patch{{Op: "replace", Path: "/maintenance", Value: false}})
	must(t, err)
	equal(t, "maintenance after the patch", n.Maintenance, false)
	equal(t, "reason after the patch", n.MaintenanceReason, "")
}

func TestDeleteNode(t *testing.T) {
	tests := map[string]struct {
		node node.Node
		want fault.Kind
	}{
		"enrolled":               {},
		"available":              {node: node.Node{ProvisionState: node.Available}},
		"active":                 {node: node.Node{ProvisionState: node.Active}, want: fault.Conflict},
		"active, in maintenance": {node: node.Node{ProvisionState: node.Active, Maintenance: true}},
		"with an instance":       {node: node.Node{InstanceUUID: "11111111-2222-4333-8444-555555555555"}, want: fault.Conflict},
		"protected":              {node: node.Node{Maintenance: true, Other: jsondoc.Object{"protected": true}}, want: fault.Forbidden},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, storetest.SQLite(t))
			n := f.addNode(t, test.node, mac1)
			wantKind(t, f.registry.DeleteNode(t.Context(), n.UUID), test.want)
			if test.want != "" {
				equal(t, "node", f.node(t, n.UUID), n)
				equal(t, "aborted", f.aborted, nil)
				return
			}
			_, err := f.registry.Node(t.Context(), n.UUID)
			wantKind(t, err, fault.NotFound)
			equal(t, "ports", f.ports(t, n.UUID), nil)
			equal(t, "aborted", f.aborted, []string{n.UUID})
		})
	}
}
