package builtin

import (
	"cmp"
	"context"
	"errors"
	"math"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// ImportOptions say how far an import may go.
type ImportOptions struct {
	Update bool `json:"update"`  // write the file's values to nodes that exist
	DryRun bool `json:"dry_run"` // change nothing
}

// ImportAction is what an import did with a node.
type ImportAction string

// The actions.
const (
	Added     ImportAction = "added"
	Updated   ImportAction = "updated"
	Unchanged ImportAction = "unchanged"
)

// Imported is the outcome for one node of a file.
type Imported struct {
	Where    string       `json:"where"`
	UUID     string       `json:"uuid"` // empty for a node that a dry run would add
	Name     string       `json:"name"`
	Action   ImportAction `json:"action"`
	Updated  []string     `json:"updated,omitempty"` // the names of the values, never the values
	Warnings []string     `json:"warnings,omitempty"`
}

var errDryRun = errors.New("dry run")

// Import enrols every node of a file, or none. Its fault.Invalid has a line for each row at fault.
func (r *Registry) Import(ctx context.Context, entries []nodefile.Entry, options ImportOptions) (results []Imported, err error) {
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		m := importer{Registry: &Registry{Store: tx}, options: options, seen: map[string]string{}}
		var bad nodefile.Problems
		results = make([]Imported, len(entries))
		for i, entry := range entries {
			var err error
			results[i], err = m.add(ctx, entry)
			kind := fault.KindOf(err)
			rowIsAtFault := kind == fault.Invalid || kind == fault.Conflict
			if err != nil && !rowIsAtFault {
				return err
			}
			bad.Add(entry.Where, err)
		}
		if len(bad) == 0 && options.DryRun {
			return errDryRun
		}
		return bad.Err()
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return results, err
}

// importer is one import, inside its transaction.
type importer struct {
	*Registry
	options ImportOptions
	seen    map[string]string // the row that each node's UUID has stood for
	byBMC   map[string]string // node UUIDs; filled when first needed
}

func (m *importer) add(ctx context.Context, entry nodefile.Entry) (Imported, error) {
	result := Imported{Where: entry.Where, Action: Added}
	n, err := m.existing(ctx, entry)
	switch {
	case errors.Is(err, fault.NotFound):
		n, err = m.CreateMachine(ctx, entry.Node, entry.Ports)
	case err == nil && m.seen[n.UUID] != "":
		err = fault.Invalid.Errorf("it is the same node as %s", m.seen[n.UUID])
	case err == nil:
		n, err = m.reconcile(ctx, n, entry, &result)
	}
	if err != nil {
		return result, err
	}
	m.seen[n.UUID] = entry.Where
	result.Name = n.Name
	if !m.options.DryRun || result.Action != Added {
		result.UUID = n.UUID
	}
	// As in Ironic, a node may be enrolled before its BMC is known.
	if err := m.CheckPower(ctx, n); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	return result, nil
}

// existing finds an entry's node by its UUID, or else its name, its MACs or its BMC.
func (m *importer) existing(ctx context.Context, entry nodefile.Entry) (node.Node, error) {
	ident := cmp.Or(entry.Node.UUID, entry.Node.Name)
	var err error
	switch {
	case ident != "":
	case len(entry.Ports) > 0:
		ident, err = m.ownerOf(ctx, entry.Ports)
	default:
		ident, err = m.nodeWithBMC(ctx, nodefile.BMCOf(entry.Node))
	}
	if err != nil {
		return node.Node{}, err
	}
	return m.Store.Node(ctx, ident)
}

func (m *importer) ownerOf(ctx context.Context, ports []node.Port) (nodeUUID string, err error) {
	macs := make([]string, len(ports))
	for i, port := range ports {
		macs[i] = port.Address
	}
	found, err := m.PortsByAddress(ctx, macs)
	if len(found) == 0 {
		return "", err
	}
	return found[0].NodeUUID, nil
}

func (m *importer) nodeWithBMC(ctx context.Context, bmc string) (nodeUUID string, err error) {
	if m.byBMC == nil {
		all, err := m.Nodes(ctx, "", math.MaxInt32)
		if err != nil {
			return "", err
		}
		m.byBMC = map[string]string{}
		for _, n := range all {
			m.byBMC[nodefile.BMCOf(n)] = n.UUID
		}
	}
	return m.byBMC[bmc], nil
}
