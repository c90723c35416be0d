package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"muster/internal/inspection/findings"
)

func fleetHealthCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "health [NODE...]",
		Short: "List the parts that are worn, failing or slow",
	}, func(s session, args []string) error {
		isSelected, err := s.isSelected(args)
		if err != nil {
			return err
		}
		fleet, err := s.api.FleetFindings(s.ctx)
		if err != nil {
			return err
		}
		fleet.Nodes = slices.DeleteFunc(fleet.Nodes, func(n findings.Listed) bool { return !isSelected(n.UUID) })
		return s.print(fleet, func() error { return s.printFleetHealth(fleet) })
	}, "csv")
}

func (s session) printFleetHealth(fleet findings.Fleet) error {
	var rows [][]string
	for _, n := range fleet.Nodes {
		for _, f := range n.Findings {
			rows = append(rows, findingRow(n.Node, f))
		}
	}
	if s.format == "csv" {
		return s.sheet(findingHeader, rows)
	}
	if rows != nil {
		if err := s.sheet(findingHeader, rows); err != nil {
			return err
		}
		s.line("")
	}
	s.line("Nodes with findings: %d of the %d in the fleet whose health was measured. `muster show NODE` says what was not.", len(fleet.Nodes), fleet.Measured)
	return nil
}
