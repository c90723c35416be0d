package builtin_test

import (
	"testing"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/registry/builtin"
	"muster/internal/testenv/storetest"
)

func TestCreateAndDeletePort(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	n := f.addNode(t, node.Node{Name: "n1"})
	port, err := f.registry.CreatePort(t.Context(), node.Port{NodeUUID: "n1", Address: mac1})
	must(t, err)
	equal(t, "owner", port.NodeUUID, n.UUID)

	must(t, f.registry.DeletePort(t.Context(), port.UUID))
	wantKind(t, f.registry.DeletePort(t.Context(), port.UUID), fault.NotFound)
}

func TestCreatePortRefusals(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	f.addNode(t, node.Node{Name: "n1"}, mac1)
	tests := map[string]struct {
		port node.Port
		want fault.Kind
	}{
		"no node":      {port: node.Port{Address: mac2}, want: fault.Invalid},
		"unknown node": {port: node.Port{NodeUUID: "n2", Address: mac2}, want: fault.Invalid},
		"bad MAC":      {port: node.Port{NodeUUID: "n1", Address: "52:54"}, want: fault.Invalid},
		"taken MAC":    {port: node.Port{NodeUUID: "n1", Address: mac1}, want: fault.Conflict},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := f.registry.CreatePort(t.Context(), test.port)
			wantKind(t, err, test.want)
		})
	}
}

func TestPatchPort(t *testing.T) {
	const rewire, annotate = "/physical_network", "/extra/note"
	tests := map[string]struct {
		owner node.Node
		path  string
		want  fault.Kind
	}{
		"rewire a manageable node": {owner: node.Node{ProvisionState: node.Manageable}, path: rewire},
		"rewire an active node":    {owner: node.Node{ProvisionState: node.Active}, path: rewire, want: fault.Conflict},
		"rewire in maintenance":    {owner: node.Node{ProvisionState: node.Active, Maintenance: true}, path: rewire},
		"annotate an active node":  {owner: node.Node{ProvisionState: node.Active}, path: annotate},
		"while inspecting":         {owner: node.Node{ProvisionState: node.Inspecting}, path: annotate, want: fault.Conflict},
		"bad MAC":                  {path: "/address", want: fault.Invalid},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, storetest.SQLite(t))
			id := f.addNode(t, test.owner, mac1).UUID
			before := f.ports(t, id)[0]
			_, err := f.registry.PatchPort(t.Context(), before.UUID, builtin.Patch{{Op: "add", Path: test.path, Value: "new"}})
			wantKind(t, err, test.want)
			after := f.ports(t, id)[0]
			if test.want != "" {
				equal(t, "port", after, before)
				return
			}
			value, _ := jsondoc.ParsePointer(test.path).Get(after.Document())
			equal[any](t, test.path, value, "new")
		})
	}
}
