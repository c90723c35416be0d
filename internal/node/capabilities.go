package node

import (
	"slices"
	"strings"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// properties.capabilities is one string, "k:v,k:v". Existing keys keep their place.

type capability struct{ name, value string }

// Capabilities returns the node's capabilities by name.
func (n Node) Capabilities() (map[string]string, error) {
	all, err := n.capabilityList()
	byName := make(map[string]string, len(all))
	for _, c := range all {
		byName[c.name] = c.value
	}
	return byName, err
}

// SetCapability adds or replaces one capability.
func (n *Node) SetCapability(name, value string) error {
	if name == "" || strings.ContainsAny(name, ",:") || strings.Contains(value, ",") {
		return fault.Invalid.Errorf("capability %q=%q cannot be stored: it needs a name without a colon, and no commas", name, value)
	}
	all, err := n.capabilityList()
	if err != nil {
		return err
	}
	found := false
	for i := range all {
		if all[i].name == name {
			all[i].value = value
			found = true
		}
	}
	if !found {
		all = append(all, capability{name: name, value: value})
	}
	n.writeCapabilities(all)
	return nil
}

// RemoveCapability removes one capability, if the node has it.
func (n *Node) RemoveCapability(name string) error {
	all, err := n.capabilityList()
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(all, func(c capability) bool { return c.name == name })
	if len(kept) < len(all) {
		n.writeCapabilities(kept)
	}
	return nil
}

func (n Node) capabilityList() ([]capability, error) {
	stored := n.Properties["capabilities"]
	joined, ok := stored.(string)
	if !ok && stored != nil {
		return nil, fault.Invalid.Errorf("the node's properties.capabilities must be text such as k1:v1,k2:v2")
	}
	var all []capability
	for item := range strings.SplitSeq(joined, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		name, value, ok := strings.Cut(item, ":")
		if !ok {
			return nil, fault.Invalid.Errorf("the node's properties.capabilities has %q, which is not name:value", item)
		}
		all = append(all, capability{name: name, value: value})
	}
	return all, nil
}

func (n *Node) writeCapabilities(all []capability) {
	if len(all) == 0 {
		delete(n.Properties, "capabilities")
		return
	}
	items := make([]string, len(all))
	for i, c := range all {
		items[i] = c.name + ":" + c.value
	}
	if n.Properties == nil {
		n.Properties = jsondoc.Object{}
	}
	n.Properties["capabilities"] = strings.Join(items, ",")
}
