package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"muster/internal/processing/dryrun"
)

func fleetFindCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "find 'REGO EXPRESSION' [NODE...]",
		Short: "List the nodes for which an expression holds",
		Args:  cobra.MinimumNArgs(1),
		Long:  "List the nodes for which a Rego expression holds. It sees a policy's input, and each variable becomes a column.",
		Example: `  muster fleet find 'input.inventory.cpu.count < 32'
  muster fleet find 'some d in input.inventory.disks; not d.rotational; model := d.model' -o csv`,
	}, func(s session, args []string) error {
		p, err := s.pick(args[1:])
		if err != nil {
			return err
		}
		query, eraseCount := s.fleetQuery("Searched", p.Request)
		found, err := s.api.Find(s.ctx, args[0], query)
		eraseCount()
		if err != nil {
			return err
		}
		err = s.print(found, func() error { return s.printMatches(found.Nodes, *found.Totals) })
		if err != nil {
			return err
		}
		for _, n := range found.Nodes {
			if n.Error != "" {
				return fmt.Errorf("the expression could not be evaluated on %d nodes, such as %s: %s", found.Totals.Errors, cmp.Or(n.Name, n.UUID), n.Error)
			}
		}
		return nil
	}, "csv")
}

func (s session) printMatches(matches []dryrun.Match, totals dryrun.Found) error {
	var variables []string
	var rows [][]string
	for _, match := range matches {
		for _, values := range match.Values {
			variables = slices.Sorted(maps.Keys(values)) // Every solution has the same variables.
			row := []string{cmp.Or(match.Name, match.UUID)}
			for _, name := range variables {
				row = append(row, asCell(values[name]))
			}
			rows = append(rows, row)
		}
	}
	header := append([]string{"NODE"}, variables...)
	if err := s.sheet(header, rows); err != nil {
		return err
	}
	if s.format != "table" {
		return nil // A line of totals would spoil the CSV.
	}
	s.line("")
	s.line("%d of %d inspected nodes match.", totals.Matched, totals.Searched)
	return nil
}
