package cli

import "github.com/spf13/cobra"

func nodeMissingCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "missing",
		Short: "List the inspected nodes that Ironic no longer shows",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		missing, err := s.api.MissingNodes(s.ctx)
		if err != nil {
			return err
		}
		return s.print(missing, func() error {
			if missing.Alarm {
				s.line("Most nodes have gone missing, so none is forgotten unasked. Check ironic.url and the scope of the login.")
			}
			var rows [][]string
			for _, n := range missing.Nodes {
				forgotten := "only by muster node forget"
				if n.ForgetAt != nil {
					forgotten = localTime(*n.ForgetAt)
				}
				rows = append(rows, []string{orDash(n.Name), n.UUID, localTime(n.Since), forgotten})
			}
			return s.table([]string{"NAME", "UUID", "MISSING SINCE", "TO BE FORGOTTEN"}, rows)
		})
	})
}

func nodeForgetCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "forget NODE...",
		Short: "Remove the runs and reports of nodes that Ironic no longer shows",
		Args:  cobra.MinimumNArgs(1),
	}, func(s session, args []string) error {
		return s.forNodes(args, "forgotten", s.api.ForgetNode)
	})
}
