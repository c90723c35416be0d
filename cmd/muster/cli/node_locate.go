package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/node"
)

func nodeLocateCommand() *cobra.Command {
	var off bool
	cmd := clientCommand(&cobra.Command{
		Use:     "locate NODE...|--where KEY=VALUE",
		Short:   "Switch on the locator light of machines, to find them in their racks",
		Example: "  muster node locate r1-07\n  muster node locate --off --where rack=R1",
	}, func(s session, args []string) error {
		state := node.LocatorOn
		if off {
			state = node.LocatorOff
		}
		idents, err := s.identsToActOn(args, action{verb: "switch " + string(state) + " the locator light of", harmless: true})
		if len(idents) == 0 {
			return err
		}
		return s.forNodes(idents, "locator light "+string(state), func(ctx context.Context, ident string) error {
			return s.api.SetLocator(ctx, ident, state)
		})
	})
	cmd.Flags().BoolVar(&off, "off", false, "switch the light off")
	return withGuard(withWhere(cmd))
}
