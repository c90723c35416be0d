package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/node/summary"
)

func expectCommand() *cobra.Command {
	return parent("expect", "Say what hardware nodes should have", clientCommand(&cobra.Command{
		Use:     "from NODE",
		Short:   "Print a file that expects a good server's hardware of all nodes of its model",
		Example: "  muster expect from r1-01 > policies/compute.expect.yaml",
		Args:    cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		file, err := s.api.ExpectationFrom(s.ctx, args[0])
		if err != nil {
			return err
		}
		if file.Verdict != summary.Pass {
			s.note("Warning: the verdict of %s is %s. `muster show %[1]s` says why.", args[0], file.Verdict)
		}
		return s.print(file, func() error {
			_, err := fmt.Fprint(s.out, plainLines(file.Text))
			return err
		})
	}))
}
