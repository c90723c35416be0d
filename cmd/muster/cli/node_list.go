package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/maruel/natural"
	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/node/summary"
)

func nodeListCommand() *cobra.Command {
	// Here state is the provision state, as it was before there were selections.
	list := &nodeList{byDefault: []string{"name", "uuid", "driver", "state", "power", "inspection", "maintenance"}, aliases: map[string]string{"state": "provision_state"}}
	return list.command(&cobra.Command{
		Use:     "list [NODE...]",
		Short:   "List the nodes",
		Example: "  muster node list --where rack=R1 --columns name,model,serial,verdict -o csv\n  muster node list 'r1-*' --sort verdict",
	}, func(s session, args []string) error {
		nodes, err := s.nodesToList(args)
		if err != nil {
			return err
		}
		return list.print(s, nodes, func() any { return nodes })
	})
}

// column gives one cell of a node's row.
type column func(client.NodeSummary) string

var nodeColumns = map[string]column{
	"name":            func(n client.NodeSummary) string { return n.Name },
	"node":            client.NodeSummary.Label,
	"uuid":            func(n client.NodeSummary) string { return n.UUID },
	"driver":          func(n client.NodeSummary) string { return n.Driver },
	"provision_state": func(n client.NodeSummary) string { return string(n.ProvisionState) },
	"power":           func(n client.NodeSummary) string { return string(n.PowerState) },
	"verdict":         func(n client.NodeSummary) string { return string(n.Verdict) },
	"maker":           func(n client.NodeSummary) string { return n.Maker },
	"model":           func(n client.NodeSummary) string { return n.Model },
	"serial":          func(n client.NodeSummary) string { return n.Serial },
	"traits":          func(n client.NodeSummary) string { return strings.Join(n.Traits, ",") },
	"state":           stateCell,
	"inspection":      stateCell,
	"maintenance":     maintenanceCell,
	"error":           func(n client.NodeSummary) string { return cmp.Or(errorOf(n), progressOf(n)) },
	"started":         func(n client.NodeSummary) string { started, _ := timesOf(n); return strings.TrimPrefix(started, "-") },
	"took":            func(n client.NodeSummary) string { _, took := timesOf(n); return strings.TrimPrefix(took, "-") },
}

func stateCell(n client.NodeSummary) string { return strings.TrimPrefix(stateOf(n), "-") }

func maintenanceCell(n client.NodeSummary) string {
	if !n.Maintenance {
		return ""
	}
	return cmp.Or(n.MaintenanceReason, "yes")
}

// nodeList prints nodes with chosen columns, in a chosen order.
type nodeList struct {
	byDefault []string
	aliases   map[string]string

	columns []string
	sortBy  []string
}

func (l *nodeList) command(cmd *cobra.Command, list func(s session, args []string) error) *cobra.Command {
	cmd.Flags().StringSliceVar(&l.columns, "columns", l.byDefault, "the `COLUMNS` to print: "+strings.Join(slices.Sorted(maps.Keys(nodeColumns)), ", ")+", or a key of extra")
	cmd.Flags().StringSliceVar(&l.sortBy, "sort", nil, "sort by these `COLUMNS`, and then by name")
	return withWhere(clientCommand(cmd, list, "csv"))
}

// find takes a name that is none of ours for a key of extra.
func (l *nodeList) find(names []string, nodes []client.NodeSummary) ([]column, error) {
	columns := make([]column, len(names))
	for i, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		columns[i] = nodeColumns[cmp.Or(l.aliases[name], name)]
		if columns[i] != nil {
			continue
		}
		columns[i] = func(n client.NodeSummary) string {
			return strings.Join(summary.ExtraOf(n.Extra).Values(strings.TrimPrefix(name, "extra.")), ",")
		}
		if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n client.NodeSummary) bool { return columns[i](n) != "" }) {
			return nil, fmt.Errorf("unknown column %q: none of these nodes has it in its extra, and the others are %s", name, strings.Join(slices.Sorted(maps.Keys(nodeColumns)), ", "))
		}
	}
	return columns, nil
}

// print sorts the nodes in place, and then asks for their JSON form if that is wanted.
func (l *nodeList) print(s session, nodes []client.NodeSummary, asJSON func() any) error {
	keys, err := l.find(append(slices.Clone(l.sortBy), "node"), nodes)
	if err != nil {
		return err
	}
	// A program may rely on the order of the nodes that it named.
	if len(l.sortBy) > 0 || s.cmd.Flags().NArg() == 0 {
		sortNodes(nodes, keys)
	}
	columns, err := l.find(l.columns, nodes)
	if err != nil {
		return err
	}
	return s.print(asJSON(), func() error {
		rows := make([][]string, len(nodes))
		for i, n := range nodes {
			for j, cell := range columns {
				text := cell(n)
				if s.format == "table" && j < len(columns)-1 {
					text = orDash(text)
				}
				rows[i] = append(rows[i], text)
			}
		}
		if s.format == "csv" {
			return s.csv(l.columns, rows)
		}
		return s.table(describe(l.columns, strings.ToUpper), rows)
	})
}

// sortNodes puts r2 before r10.
func sortNodes(nodes []client.NodeSummary, keys []column) {
	slices.SortStableFunc(nodes, func(a, b client.NodeSummary) int {
		for _, key := range keys {
			if order := natural.Compare(key(a), key(b)); order != 0 {
				return order
			}
		}
		return 0
	})
}
