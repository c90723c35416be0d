package cli

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"muster/internal/hardware/fleet"
)

func fleetOutliersCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "outliers [NODE...]",
		Short: "List the servers that differ from most others of their model",
	}, func(s session, args []string) error {
		isSelected, err := s.isSelected(args)
		if err != nil {
			return err
		}
		result, err := s.api.Outliers(s.ctx, s.source)
		if err != nil {
			return err
		}
		result.Outliers = slices.DeleteFunc(result.Outliers, func(o fleet.Outlier) bool { return !isSelected(o.UUID) })
		return s.print(result, func() error { return s.printOutliers(result) })
	}, "csv")
}

func (s session) printOutliers(result fleet.Outliers) error {
	var rows [][]string
	for _, o := range result.Outliers {
		for _, d := range o.Differences {
			share := strconv.Itoa(d.Agreeing) + " of " + strconv.Itoa(d.Of)
			rows = append(rows, []string{o.Node, o.Model, d.Aspect, d.Value, d.Majority, share})
		}
	}
	header := []string{"NODE", "MODEL", "ASPECT", "VALUE", "MAJORITY", "AGREEING"}
	if s.format == "csv" {
		return s.csv(header, rows)
	}
	if len(rows) > 0 {
		if err := s.sheet(header, rows); err != nil {
			return err
		}
		s.line("")
	}
	s.line("Outliers: %d among %d servers.", len(result.Outliers), result.Compared)
	if rest := result.Nodes - result.Compared; rest > 0 {
		s.line("Not compared: %d, whose model is unknown or has fewer than three servers.", rest)
	}
	return nil
}
