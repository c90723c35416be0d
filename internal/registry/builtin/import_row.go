package builtin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"muster/internal/importers/nodefile"
	"muster/internal/node"
	"muster/internal/platform/fault"
)

// importer is one pass over a file.
type importer struct {
	*Registry // inside the transaction of the current batch
	options   ImportOptions
	nodeByBMC map[string]string // the UUIDs of the nodes from before the import; nil if no row needs them
	rowByNode map[string]string // the row that each node's UUID has stood for
	rowByBMC  map[string]string // the first row with each BMC

	listsChanges bool
}

func newImporter(options ImportOptions, nodeByBMC map[string]string) *importer {
	return &importer{options: options, nodeByBMC: nodeByBMC, rowByNode: map[string]string{}, rowByBMC: map[string]string{}}
}

func (m *importer) add(ctx context.Context, entry nodefile.Entry) (Imported, error) {
	result := Imported{Where: entry.Where, Action: Added, Warnings: slices.Clone(entry.Warnings)}
	n, err := m.existing(ctx, entry)
	switch {
	case errors.Is(err, fault.NotFound):
		n, err = m.CreateMachine(ctx, entry.Node, entry.Ports)
		result.Changes = m.changes(node.Node{}, n, entry.Ports)
	case err == nil:
		n, err = m.reconcile(ctx, n, entry, &result)
	}
	if err != nil {
		return result, err
	}
	if err := m.rememberMACs(ctx, n, entry); err != nil {
		return result, err
	}
	m.remember(n, entry)
	result.Name = n.Name
	if !m.options.DryRun || result.Action != Added {
		result.UUID = n.UUID
	}
	// As in Ironic, a node may be enrolled before its BMC is known.
	if err := m.CheckPower(ctx, n); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	if _, err := n.StaticAddress(); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	return result, nil
}

// rememberMACs keeps the row's MACs, so that an inspection can tell if the machine lacks one.
func (m *importer) rememberMACs(ctx context.Context, n node.Node, entry nodefile.Entry) error {
	if len(entry.Ports) == 0 {
		return nil
	}
	return m.Store.SetSheetMACs(ctx, n.UUID, slices.Sorted(slices.Values(macsOf(entry.Ports))))
}

func macsOf(ports []node.Port) []string {
	macs := make([]string, len(ports))
	for i, port := range ports {
		macs[i] = port.Address
	}
	return macs
}

func (m *importer) remember(n node.Node, entry nodefile.Entry) {
	m.rowByNode[n.UUID] = entry.Where
	if m.nodeByBMC != nil {
		bmc := nodefile.BMCOf(n)
		m.rowByBMC[bmc] = cmp.Or(m.rowByBMC[bmc], entry.Where)
	}
}

// existing finds an entry's node by its UUID, or else its name, its MACs or its BMC.
func (m *importer) existing(ctx context.Context, entry nodefile.Entry) (node.Node, error) {
	ident := cmp.Or(entry.Node.UUID, entry.Node.Name)
	var err error
	switch {
	case hasOnlyBMC(entry):
		bmc := nodefile.BMCOf(entry.Node)
		ident = m.nodeByBMC[bmc]
		err = checkFirstRow(entry, m.rowByBMC[bmc])
	case ident == "":
		ident, err = m.ownerOf(ctx, entry.Ports)
	}
	if err != nil {
		return node.Node{}, err
	}
	n, err := m.Store.Node(ctx, ident)
	if err != nil {
		return n, err
	}
	return n, checkFirstRow(entry, m.rowByNode[n.UUID])
}

// checkFirstRow refuses an entry whose node another row has stood for. An entry meets itself when a transaction is repeated.
func checkFirstRow(entry nodefile.Entry, firstRow string) error {
	if firstRow != "" && firstRow != entry.Where {
		return fault.Invalid.Errorf("it is the same node as %s", firstRow)
	}
	return nil
}

func (m *importer) ownerOf(ctx context.Context, ports []node.Port) (nodeUUID string, err error) {
	found, err := m.PortsByAddress(ctx, macsOf(ports))
	if len(found) == 0 {
		return "", err
	}
	return found[0].NodeUUID, nil
}

func hasOnlyBMC(entry nodefile.Entry) bool {
	return entry.Node.UUID == "" && entry.Node.Name == "" && len(entry.Ports) == 0
}

// nodesByBMC returns the UUID of the oldest node of each BMC, or nil if no entry has to be found by its BMC.
func (r *Registry) nodesByBMC(ctx context.Context, entries []nodefile.Entry) (map[string]string, error) {
	if !slices.ContainsFunc(entries, hasOnlyBMC) {
		return nil, nil
	}
	byBMC := map[string]string{}
	marker := ""
	for {
		page, err := r.Nodes(ctx, marker, batchSize)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return byBMC, nil
		}
		for _, n := range page {
			bmc := nodefile.BMCOf(n)
			byBMC[bmc] = cmp.Or(byBMC[bmc], n.UUID)
		}
		marker = page[len(page)-1].UUID
	}
}
