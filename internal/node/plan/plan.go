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
	// PortsFromHooks is what UpdatePorts would be without the rules. It is nil if they edit no port.
	PortsFromHooks []PortEdit `json:"ports_from_hooks,omitzero"`
}

// Change sets or removes a field of a document, or one key of such a field.
type Change struct {
	Path   string `json:"path"`
	Value  any    `json:"value"`
	Remove bool   `json:"remove,omitempty"`
	// Before is what the path held when the plan was made, by which a later edit is noticed.
	Before *Slot `json:"before,omitempty"`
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
func Make(before, afterHooks Machine, afterPolicies node.Node) Plan {
	original := withoutTraits(before.Node)
	p := Plan{
		Node:         diff(original, withoutTraits(afterPolicies)),
		FromHooks:    diff(original, withoutTraits(afterHooks.Node)),
		AddTraits:    without(afterPolicies.Traits, before.Node.Traits),
		RemoveTraits: without(before.Node.Traits, afterPolicies.Traits),
	}
	for _, port := range afterHooks.Ports {
		i := slices.IndexFunc(before.Ports, sameAddress(port))
		if i < 0 {
			p.AddPorts = append(p.AddPorts, port)
			continue
		}
		existing := before.Ports[i]
		changes := diff(existing.Document(), port.Document())
		if len(changes) > 0 {
			p.UpdatePorts = append(p.UpdatePorts, PortEdit{UUID: existing.UUID, Address: port.Address, Changes: changes})
		}
	}
	for _, port := range before.Ports {
		if !slices.ContainsFunc(afterHooks.Ports, sameAddress(port)) {
			p.DeletePorts = append(p.DeletePorts, port)
		}
	}
	return p
}

// EditPorts has the plan lead to the ports as rules have edited them after the hooks.
func (p *Plan) EditPorts(before Machine, afterRules []node.Port) {
	p.PortsFromHooks = append([]PortEdit{}, p.UpdatePorts...)
	p.UpdatePorts = Make(before, Machine{Node: before.Node, Ports: afterRules}, before.Node).UpdatePorts
}

// IsEmpty reports whether the plan changes nothing.
func (p Plan) IsEmpty() bool {
	return len(p.Node)+len(p.AddPorts)+len(p.UpdatePorts)+len(p.DeletePorts)+len(p.AddTraits)+len(p.RemoveTraits) == 0
}

// WithoutPolicies returns the part of the plan that the hooks asked for.
func (p Plan) WithoutPolicies() Plan {
	p.Node = p.FromHooks
	if p.PortsFromHooks != nil {
		p.UpdatePorts = p.PortsFromHooks
	}
	p.AddTraits = nil
	p.RemoveTraits = nil
	return p
}

// WithoutPortsAndProperties returns the rest of the plan.
func (p Plan) WithoutPortsAndProperties() Plan {
	isProperty := func(c Change) bool { return jsondoc.ParsePointer(c.Path)[0] == "properties" }
	p.Node = slices.DeleteFunc(slices.Clone(p.Node), isProperty)
	p.FromHooks = slices.DeleteFunc(slices.Clone(p.FromHooks), isProperty)
	p.AddPorts = nil
	p.UpdatePorts = nil
	p.PortsFromHooks = nil
	p.DeletePorts = nil
	return p
}

// Edit returns n with the plan's changes and traits.
func (p Plan) Edit(n node.Node) (node.Node, error) {
	doc := n.Document()
	if err := Apply(doc, p.Node); err != nil {
		return n, err
	}
	n, err := node.FromDocument(doc)
	if err != nil {
		return n, err
	}
	kept := without(n.Traits, p.RemoveTraits)
	added := without(p.AddTraits, n.Traits)
	n.Traits = append(kept, added...)
	return n, nil
}

// Edit returns port with the changes.
func (e PortEdit) Edit(port node.Port) (node.Port, error) {
	doc := port.Document()
	if err := Apply(doc, e.Changes); err != nil {
		return port, err
	}
	return node.PortFromDocument(doc)
}

// Apply makes the changes in doc, but for what has been edited since they were planned.
func Apply(doc jsondoc.Object, changes []Change) error {
	for _, change := range Rebase(doc, changes) {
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
	addCount := func(what string, count int) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", what, count))
		}
	}
	addCount("ports added", len(p.AddPorts))
	addCount("ports updated", len(p.UpdatePorts))
	addCount("ports deleted", len(p.DeletePorts))
	addCount("traits added", len(p.AddTraits))
	addCount("traits removed", len(p.RemoveTraits))
	if len(parts) == 0 {
		return "nothing to change"
	}
	return strings.Join(parts, ", ")
}

// diff returns the changes that turn one document into another. A field that is an object
// is compared key by key, so that the plan leaves alone the keys that others set meanwhile.
func diff(before, after jsondoc.Object) []Change {
	var changes []Change
	for _, field := range keysOf(before, after) {
		oldObject, wasObject := before[field].(jsondoc.Object)
		newObject, isObject := after[field].(jsondoc.Object)
		switch {
		case wasObject && isObject:
			changes = append(changes, diffKeys(field, oldObject, newObject)...)
		case !jsondoc.Equal(before[field], after[field]):
			path := jsondoc.Pointer{field}
			changes = append(changes, Change{Path: path.String(), Value: after[field], Remove: after[field] == nil, Before: new(slotAt(before, path))})
		}
	}
	return changes
}

// diffKeys returns the changes to the keys of one field.
func diffKeys(field string, before, after jsondoc.Object) []Change {
	var changes []Change
	for _, key := range keysOf(before, after) {
		oldValue, had := before[key]
		newValue, has := after[key]
		if has != had || !jsondoc.Equal(oldValue, newValue) {
			path := jsondoc.Pointer{field, key}
			changes = append(changes, Change{Path: path.String(), Value: newValue, Remove: !has, Before: &Slot{Value: oldValue, Exists: had}})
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
