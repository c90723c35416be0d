package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func nodeMaintenanceCommand() *cobra.Command {
	return parent("maintenance", "Put nodes in maintenance, or take them out",
		maintenanceCommand(true, "on", "Put nodes in maintenance, so that selections and batches leave them out"),
		maintenanceCommand(false, "off", "Take nodes out of maintenance"),
	)
}

func maintenanceCommand(on bool, word, short string) *cobra.Command {
	var reason string
	cmd := clientCommand(&cobra.Command{
		Use:   word + " NODE...|--where KEY=VALUE",
		Short: short,
	}, func(s session, args []string) error {
		idents, err := s.identsToActOn(args, action{verb: "turn maintenance " + word + " for", harmless: true})
		if len(idents) == 0 {
			return err
		}
		return s.forNodes(idents, "maintenance "+word, func(ctx context.Context, ident string) error {
			return s.api.SetMaintenance(ctx, ident, on, reason)
		})
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why; a node shows it while it is in maintenance")
	return withGuard(withWhere(cmd))
}
