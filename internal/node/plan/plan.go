// Package plan holds what an inspection will change in the registry. Every value is
// absolute, so applying a plan twice is the same as applying it once.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
)

// Plan is the change to one node and its ports.
type Plan struct {
	Node        []Change    `json:"node,omitempty"`
	AddPorts    []node.Port `json:"add_ports,omitempty"`
	UpdatePorts []PortEdit  `json:"update_ports,omitempty"`
	DeletePorts []node.Port `json:"delete_ports,omitempty"`

	AddTraits    []string `json:"add_traits,omitempty"`
	RemoveTraits []string `json:"remove_traits,omitempty"`
	// KeepInterfaces asks Ironic not to reset the node's interfaces when the driver changes.
	KeepInterfaces bool `json:"keep_interfaces,omitempty"`

	// FromHooks is what Node would be without the policies.
	FromHooks []Change `json:"from_hooks,omitempty"`
}

// Change sets or removes a field of a document, or one key of such a field.
type Change struct {
	Path   string `json:"path"`
	Value  any    `json:"value"`
	Remove bool   `json:"remove,omitempty"`
}

// PortEdit is the change to an existing port.
type PortEdit struct {
	UUID    string   `json:"uuid"`
	Address string   `json:"address"`
	Changes []Change `json:"changes"`
}

// Machine is a node with its ports.
type Machine struct {
	Node  node.Node
	Ports []node.Port
}

// Make returns the plan that leads from before, through the hooks' result, to the policies'.
func Make(before, hooked Machine, judged node.Node) Plan {
	original := withoutTraits(before.Node)
	p := Plan{
		Node:         diff(original, withoutTraits(judged)),
		FromHooks:    diff(original, withoutTraits(hooked.Node)),
		AddTraits:    without(judged.Traits, before.Node.Traits),
		RemoveTraits: without(before.Node.Traits, judged.Traits),
	}
	for _, port := range hooked.Ports {
		i := slices.IndexFunc(before.Ports, sameAddress(port))
		if i < 0 {
			p.AddPorts = append(p.AddPorts, port)
		} else if changes := diff(before.Ports[i].Document(), port.Document()); len(changes) > 0 {
			p.UpdatePorts = append(p.UpdatePorts, PortEdit{before.Ports[i].UUID, port.Address, changes})
		}
	}
	for _, port := range before.Ports {
		if !slices.ContainsFunc(hooked.Ports, sameAddress(port)) {
			p.DeletePorts = append(p.DeletePorts, port)
		}
	}
	return p
}

// WithoutPolicies returns the part of the plan that the hooks asked for.
func (p Plan) WithoutPolicies() Plan {
	p.Node, p.AddTraits, p.RemoveTraits = p.FromHooks, nil, nil
	return p
}

// Edit returns n with the plan's changes and traits.
func (p Plan) Edit(n node.Node) (node.Node, error) {
	doc := n.Document()
	if err := Apply(doc, p.Node); err != nil {
		return n, err
	}
	n, err := node.FromDocument(doc)
	n.Traits = append(without(n.Traits, p.RemoveTraits), without(p.AddTraits, n.Traits)...)
	return n, err
}

// Edit returns port with the changes.
func (e PortEdit) Edit(port node.Port) (node.Port, error) {
	doc := port.Document()
	if err := Apply(doc, e.Changes); err != nil {
		return port, err
	}
	return node.PortFromDocument(doc)
}

// Apply makes the changes in doc.
func Apply(doc jsondoc.Object, changes []Change) error {
	for _, change := range changes {
		path := jsondoc.ParsePointer(change.Path)
		if change.Remove {
			path.Remove(doc)
		} else if err := path.Set(doc, change.Value); err != nil {
			return err
		}
	}
	return nil
}

// Summary says in one line what the plan touches. It shows no values, which may be secret.
func (p Plan) Summary() string {
	var parts []string
	for _, change := range p.Node {
		verb := "set "
		if change.Remove {
			verb = "removed "
		}
		parts = append(parts, verb+change.Path)
	}
	for _, count := range []struct {
		n    int
		what string
	}{
		{len(p.AddPorts), "ports added"}, {len(p.UpdatePorts), "ports updated"}, {len(p.DeletePorts), "ports deleted"},
		{len(p.AddTraits), "traits added"}, {len(p.RemoveTraits), "traits removed"},
	} {
		if count.n > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", count.what, count.n))
		}
	}
	if len(parts) == 0 {
		return "nothing to change"
	}
	return strings.Join(parts, ", ")
}

// diff goes one level into objects, so that keys which others set meanwhile are left alone.
func diff(before, after jsondoc.Object) []Change {
	var changes []Change
	for _, field := range keysOf(before, after) {
		was, wasObject := before[field].(jsondoc.Object)
		is, isObject := after[field].(jsondoc.Object)
		if !wasObject || !isObject {
			if !jsondoc.Equal(before[field], after[field]) {
				changes = append(changes, Change{jsondoc.Pointer{field}.String(), after[field], after[field] == nil})
			}
			continue
		}
		for _, key := range keysOf(was, is) {
			old, had := was[key]
			if value, has := is[key]; has != had || !jsondoc.Equal(old, value) {
				changes = append(changes, Change{jsondoc.Pointer{field, key}.String(), value, !has})
			}
		}
	}
	return changes
}

func keysOf(a, b jsondoc.Object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func withoutTraits(n node.Node) jsondoc.Object {
	n.Traits = nil
	return n.Document()
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(unwanted, item) })
}

func sameAddress(port node.Port) func(node.Port) bool {
	return func(other node.Port) bool { return other.Address == port.Address }
}
