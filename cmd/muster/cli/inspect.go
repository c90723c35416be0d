package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"muster/api/client"
)

// runStarter is what differs between the commands that start runs.
type runStarter struct {
	// eligible says whether --all includes a node.
	eligible func(client.NodeSummary) bool
	start    func(s session, ident string) error
}

// runCommand makes a command that starts a run on some nodes, and can wait for the runs to end.
func runCommand(cmd *cobra.Command, starter runStarter) *cobra.Command {
	var all, wait bool
	var atOnce int
	cmd.Flags().BoolVar(&all, "all", false, "every node that this can be done to")
	cmd.Flags().BoolVar(&wait, "wait", false, "show progress until all have ended, and exit with 1 if any failed")
	cmd.Flags().IntVar(&atOnce, "at-once", 300, "with --wait, how many nodes may be under way at a time")
	return clientCommand(cmd, func(s session, args []string) error {
		if !eitherAllOrNamed(all, args) {
			return errors.New("name one or more nodes, or give --all")
		}
		if atOnce < 1 {
			return errors.New("--at-once must be 1 or more")
		}
		slices.Sort(args)
		nodes, err := s.nodes(slices.Compact(args))
		if err != nil {
			return err
		}
		if all {
			nodes = keepEligible(nodes, starter.eligible, cmd.ErrOrStderr())
		}
		if len(nodes) == 0 {
			return errors.New("there is no node to do this to; `muster node list` shows them, and `muster node add` enrols one")
		}
		if wait {
			return s.watch(nodes, atOnce, starter.start)
		}
		labels := make([]string, len(nodes))
		for i, n := range nodes {
			labels[i] = n.Label()
		}
		return s.forNodes(labels, "started", func(_ context.Context, ident string) error {
			return starter.start(s, ident)
		})
	})
}

// eitherAllOrNamed reports whether a command was given --all or arguments, and not both.
func eitherAllOrNamed(all bool, args []string) bool {
	if all {
		return len(args) == 0
	}
	return len(args) > 0
}

// keepEligible returns the eligible nodes, and says how many others there were.
func keepEligible(nodes []client.NodeSummary, eligible func(client.NodeSummary) bool, stderr io.Writer) []client.NodeSummary {
	var kept []client.NodeSummary
	for _, n := range nodes {
		if eligible(n) {
			kept = append(kept, n)
		}
	}
	if len(kept) < len(nodes) {
		fmt.Fprintf(stderr, "Leaving out %d of %d nodes, whose state or driver does not allow it.\n", len(nodes)-len(kept), len(nodes))
	}
	return kept
}

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect NODE...|--all",
		Short:   "Inspect nodes",
		Example: "  muster inspect --all --wait\n  muster inspect --method bmc r1-01 --wait\n  muster inspect --tests cpu,memory,disk --test-duration 5m r1-01",
	}
	options := addInspectOptions(cmd)
	return runCommand(cmd, runStarter{eligible: options.eligible, start: options.start})
}

func reapplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reapply NODE...|--all",
		Short: "Run the hooks and policies again on the stored report, without a boot",
	}
	return withSource(bestSource, runCommand(cmd, runStarter{
		eligible: hasEnded,
		start: func(s session, ident string) error {
			return s.api.Reapply(s.ctx, ident, s.source)
		},
	}))
}

func abortCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "abort NODE...",
		Short: "Abort inspections that are starting or waiting",
		Args:  cobra.MinimumNArgs(1),
	}, func(s session, args []string) error {
		return s.tryForNodes(args, "abort requested", func(ctx context.Context, ident string) (string, error) {
			reply, err := s.api.Abort(ctx, ident)
			return reply.Reason, err
		})
	})
}
