package policies

import (
	"context"
	"maps"
	"slices"

	"muster/policies/effect"
	"muster/policies/rules"
)

// IronicRuleFiles names the files that hold rules in Ironic's dialect.
func (f Files) IronicRuleFiles() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return !rules.IsIronicFile(name) })
}

// IronicRules returns the rules of those files, in the order of their names.
func (f Files) IronicRules() (all []rules.IronicRule, err error) {
	for _, name := range f.IronicRuleFiles() {
		some, err := rules.ReadIronicFile(name, []byte(f[name]))
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// runIronicRules runs them on a copy of the node that has the earlier rules' changes, and returns all the requests so far.
// What they make of the ports and the plugin data goes into j, from which Judge drops it if the node fails.
func (s *Set) runIronicRules(ctx context.Context, in Input, earlier []effect.Request, j *Judgement) []effect.Request {
	if s.options.IronicRules.Len() == 0 || slices.ContainsFunc(earlier, isFailure) {
		return earlier
	}
	machine := &rules.Machine{Draft: in.draft(), Inventory: in.Inventory, PluginData: in.PluginData, Ports: in.Ports, Output: &j.Trace.Output}
	for _, r := range earlier {
		if r.Kind.ChangesNode() && machine.Draft.Apply(r) != nil {
			return earlier // It fails the node, with its reason, when it is applied for good.
		}
	}
	requests, misses := s.options.IronicRules.Run(ctx, machine)
	j.Trace.Unmatched = append(j.Trace.Unmatched, misses...)
	if machine.EditedPluginData {
		j.PluginData = machine.PluginData
	}
	if machine.EditedPorts && !in.KeepProperties {
		j.Ports = machine.Ports
	}
	return append(earlier, requests...)
}
