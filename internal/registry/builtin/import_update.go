package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

// reconcile deals with a row whose node exists. Inspections rewrite properties, so that
// a row may differ in those without being wrong. It may not differ in how the machine is reached.
func (m *importer) reconcile(ctx context.Context, n node.Node, entry nodefile.Entry, result *Imported) (node.Node, error) {
	has, err := m.Ports(ctx, n.UUID)
	if err != nil {
		return n, err
	}
	if state := entry.Node.ProvisionState; state != "" && state != n.ProvisionState && !protectsMore(state, n.ProvisionState) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the node stays %s; only a provision verb can make it %s", n.ProvisionState, state))
	}
	merged, differing, err := overlay(n, entry.Node)
	if err != nil {
		return n, err
	}
	missing := slices.DeleteFunc(slices.Clone(entry.Ports), func(p node.Port) bool {
		return slices.ContainsFunc(has, func(q node.Port) bool { return p.Address == q.Address })
	})
	for _, port := range missing {
		differing = append(differing, "port "+port.Address)
	}
	affectsAccess := slices.ContainsFunc(differing, func(name string) bool { return name == "name" || strings.HasPrefix(name, "driver") })
	advice := fmt.Sprintf("the file differs in %s; use --update to apply that", strings.Join(differing, ", "))

	result.Action = Unchanged
	switch {
	case len(differing) == 0:
	case m.options.Update:
		result.Action = Updated
		result.Updated = differing
		result.Changes = m.changes(n, merged, missing)
		return m.rewrite(ctx, n, entry.Node, missing)
	case affectsAccess, len(missing) > 0, slices.Contains(differing, "provision_state"):
		return n, fault.Conflict.Errorf("node %s already exists, and %s", n.Label(), advice)
	default:
		result.Warnings = append(result.Warnings, advice)
	}
	return n, nil
}

// protectsMore reports whether a node that goes from one state to another is then further from being rebooted.
// An import makes no other change of state, so it never takes a node out of service.
func protectsMore(to, from node.ProvisionState) bool {
	if from.Inspectable() {
		return !to.Inspectable()
	}
	return from == node.Available && to == node.Active
}

// checkNameFree comes before a renaming, since on PostgreSQL a refused statement would end the whole transaction.
func (m *importer) checkNameFree(ctx context.Context, n node.Node, name string) error {
	if name == "" || name == n.Name {
		return nil
	}
	_, err := m.Store.Node(ctx, name)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Conflict.Errorf("a node named %s already exists", name)
}

func (m *importer) rewrite(ctx context.Context, n, from node.Node, newPorts []node.Port) (node.Node, error) {
	hasOperation := errors.Is(m.Store.CheckIdle(ctx, n.UUID), fault.Locked)
	if hasOperation || n.ProvisionState == node.Inspecting {
		return n, fault.Conflict.Errorf("node %s is busy; try again shortly", n.Label())
	}
	if err := m.checkNameFree(ctx, n, from.Name); err != nil {
		return n, err
	}
	n, err := m.update(ctx, n.UUID, func(_ *store.Store, n *node.Node) (err error) {
		*n, _, err = overlay(*n, from)
		if err != nil {
			return err
		}
		return validate(*n)
	})
	if err != nil {
		return n, err
	}
	for _, port := range newPorts {
		port.NodeUUID = n.UUID
		if _, err := m.CreatePort(ctx, port); err != nil {
			return n, err
		}
	}
	return n, nil
}

// overlay returns n with every value that from sets, and the names of those that differed. It removes nothing.
func overlay(n, from node.Node) (merged node.Node, differing []string, err error) {
	from, err = withListsOf(n, from)
	if err != nil {
		return n, nil, err
	}
	if from.ProvisionState != "" && protectsMore(from.ProvisionState, n.ProvisionState) {
		n.MoveTo(from.ProvisionState, "", run.Now().Time())
		differing = append(differing, "provision_state")
	}
	from.ProvisionState = ""
	doc := n.Document()
	given := from.Document()
	unset := node.Node{}.Document()
	set := func(into jsondoc.Object, key, name string, value any) {
		// A spreadsheet cannot tell 623 from "623".
		if fmt.Sprint(into[key]) != fmt.Sprint(value) {
			into[key] = value
			differing = append(differing, name)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		section, isObject := given[field].(jsondoc.Object)
		if !isObject && !jsondoc.Equal(given[field], unset[field]) {
			set(doc, field, field, given[field])
		}
		for _, key := range slices.Sorted(maps.Keys(section)) {
			set(doc[field].(jsondoc.Object), key, field+"."+key, section[key])
		}
	}
	merged, err = node.FromDocument(doc)
	return merged, differing, err
}

// withListsOf adds to from the traits and capabilities that n has, in n's order.
func withListsOf(n, from node.Node) (node.Node, error) {
	n, from = n.Clone(), from.Clone()
	for _, trait := range from.Traits {
		if !slices.Contains(n.Traits, trait) {
			n.Traits = append(n.Traits, trait)
		}
	}
	from.Traits = n.Traits

	has, _ := n.Capabilities() // a malformed string is reported below, if it matters
	given, err := from.Capabilities()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err == nil && has[name] != given[name] {
			err = n.SetCapability(name, given[name])
		}
	}
	if len(given) > 0 {
		from.Properties["capabilities"] = n.Properties["capabilities"]
	}
	return from, err
}
