package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"muster/api/native"
)

const requestsAtOnce = 8

// each calls do for 0 to count-1, a few at a time, and returns each call's error.
func each(count int, do func(i int) error) []error {
	problems := make([]error, count)
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i := range count {
		group.Go(func() error { problems[i] = do(i); return nil })
	}
	_ = group.Wait() // the errors are in problems
	return problems
}

// runCommand makes a command that begins a run on some nodes, and can wait for the runs to end.
func runCommand(cmd *cobra.Command, eligible func(native.NodeSummary) bool, begin func(s session, uuid string) error) *cobra.Command {
	var all, wait bool
	var atOnce int
	cmd.Flags().BoolVar(&all, "all", false, "every node that this can be done to")
	cmd.Flags().BoolVar(&wait, "wait", false, "show progress until all have ended, and exit with 1 if any failed")
	cmd.Flags().IntVar(&atOnce, "at-once", 300, "with --wait, how many nodes may be under way at a time")
	return clientCommand(cmd, func(s session, args []string) error {
		if all == (len(args) > 0) {
			return errors.New("name one or more nodes, or give --all")
		}
		if atOnce < 1 {
			return errors.New("--at-once must be 1 or more")
		}
		nodes, err := s.nodes(slices.Compact(slices.Sorted(slices.Values(args))))
		if err != nil {
			return err
		}
		if total := len(nodes); all {
			nodes = slices.DeleteFunc(nodes, func(n native.NodeSummary) bool { return !eligible(n) })
			if len(nodes) < total {
				fmt.Fprintf(cmd.ErrOrStderr(), "Leaving out %d of %d nodes, whose state does not allow it.\n", total-len(nodes), total)
			}
		}
		if len(nodes) == 0 {
			return errors.New("there is no node to do this to; `muster node list` shows them, and `muster node add` enrols one")
		}
		if wait {
			return s.watch(nodes, atOnce, begin)
		}
		labels := make([]string, len(nodes))
		for i, n := range nodes {
			labels[i] = n.Label()
		}
		return s.forNodes(labels, "started", func(ident string) error { return begin(s, ident) })
	})
}

func inspectCommand() *cobra.Command {
	var manageBoot bool
	cmd := runCommand(&cobra.Command{
		Use: "inspect NODE...|--all", Short: "Inspect nodes", Example: "  muster inspect --all --wait",
	}, func(n native.NodeSummary) bool { return n.ProvisionState.Inspectable() }, func(s session, uuid string) error {
		return s.call(http.MethodPost, fmt.Sprintf("%s?manage_boot=%t", nodePath(uuid), manageBoot), nil, nil)
	})
	cmd.Flags().BoolVar(&manageBoot, "manage-boot", true, "false: only wait for the report, as you boot the machine yourself")
	return cmd
}

func reapplyCommand() *cobra.Command {
	return runCommand(&cobra.Command{
		Use: "reapply NODE...|--all", Short: "Run the hooks and policies again on the stored report, without a boot",
	}, func(n native.NodeSummary) bool { return n.Inspection != nil && n.Inspection.Finished }, func(s session, uuid string) error {
		return s.call(http.MethodPost, nodePath(uuid, "data/unprocessed"), nil, nil)
	})
}

func abortCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "abort NODE...", Short: "Abort inspections that are starting or waiting", Args: cobra.MinimumNArgs(1),
	}, func(s session, args []string) error {
		return s.forNodes(args, "abort requested", func(ident string) error { return s.call(http.MethodPost, nodePath(ident, "abort"), nil, nil) })
	})
}
