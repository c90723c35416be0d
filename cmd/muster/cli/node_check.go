package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/bmc/protocol"
)

func nodeCheckCommand() *cobra.Command {
	var atOnce int
	cmd := clientCommand(&cobra.Command{
		Use:   "check NODE...|--where KEY=VALUE|--all",
		Short: "Log in to each node's BMC, change nothing, and say what is wrong",
		Long:  "Log in to each node's BMC, change nothing, and say what would keep it from booting the machine.\nThe exit status is 1 if any node has a problem.",
	}, func(s session, args []string) error {
		if atOnce < 1 {
			return errors.New("--at-once must be 1 or more")
		}
		nodes, _, err := s.nodesToActOn(args)
		if err != nil {
			return err
		}
		checks, err := s.checkNodes(nodes, atOnce)
		if err != nil {
			return err
		}
		if err := s.print(checks, func() error { return s.printChecks(checks) }); err != nil {
			return err
		}
		failed := slices.DeleteFunc(checks, func(c client.NodeCheck) bool { return c.OK })
		if len(failed) > 0 {
			return fmt.Errorf("%d of %d have a problem", len(failed), len(nodes))
		}
		return nil
	}, "csv")
	cmd.Flags().IntVar(&atOnce, "at-once", 100, "how many BMCs to check at a time")
	return withAll(cmd)
}

// checkNodes makes a failed request that node's problem, so that the other results are not lost.
func (s session) checkNodes(nodes []client.NodeSummary, atOnce int) ([]client.NodeCheck, error) {
	checks := make([]client.NodeCheck, len(nodes))
	errs := withLimit(atOnce, len(nodes), func(i int) (err error) {
		checks[i], err = s.api.CheckNode(s.ctx, nodes[i].UUID)
		return err
	})
	if s.ctx.Err() != nil {
		return nil, client.ErrInterrupted
	}
	for i, err := range errs {
		if err != nil {
			problem := protocol.Problem{Cause: protocol.OtherCause, Message: "not checked: " + err.Error()}
			checks[i] = client.NodeCheck{UUID: nodes[i].UUID, Name: nodes[i].Name, Problems: []protocol.Problem{problem}}
		}
	}
	return checks, nil
}

func (s session) printChecks(checks []client.NodeCheck) error {
	var rows [][]string
	for _, c := range checks {
		machine := []string{cmp.Or(c.Name, c.UUID), string(c.PowerState), c.Model}
		if c.OK {
			rows = append(rows, slices.Concat(machine, []string{"ok", ""}))
		}
		for _, problem := range c.Problems {
			rows = append(rows, slices.Concat(machine, []string{string(problem.Cause), problem.Message}))
		}
	}
	return s.sheet([]string{"NODE", "POWER", "MODEL", "RESULT", "WHAT TO DO"}, rows)
}
