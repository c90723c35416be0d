package cli

import (
	"github.com/spf13/cobra"
)

// fleetCommand lists the `muster fleet` commands. To add one, write it in a file
// named fleet_NAME.go, as fleet_outliers.go is, and add a line here.
func fleetCommand() *cobra.Command {
	return parent("fleet", "Ask about all nodes at once",
		withWhere(withSource(bestSource, fleetOutliersCommand())),
		withWhere(withSource(bestSource, fleetCablingCommand())),
		withWhere(withSource(bestSource, fleetFindCommand())),
		withWhere(fleetHealthCommand()),
		fleetExportCommand(),
	)
}
