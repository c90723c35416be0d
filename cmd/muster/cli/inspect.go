package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"muster/api/client"
)

// runStarter is what differs between the commands that start runs.
type runStarter interface {
	// action says what a start does, and which nodes a selection leaves out.
	action() action
	// eligible says whether --all includes a node.
	eligible(client.NodeSummary) bool
	start(s session, ident string) error
}

// runCommand makes a command that starts a run on some nodes, and can wait for the runs to end.
func runCommand(cmd *cobra.Command, starter runStarter) *cobra.Command {
	var wait bool
	var atOnce int
	withGuard(withAll(cmd))
	cmd.Flags().BoolVar(&wait, "wait", false, "show progress until all have ended, and exit with 1 if any failed")
	cmd.Flags().IntVar(&atOnce, "at-once", 300, "with --wait, how many nodes may be under way at a time")
	return clientCommand(cmd, func(s session, args []string) error {
		if atOnce < 1 {
			return errors.New("--at-once must be 1 or more")
		}
		nodes, p, err := s.nodesToActOn(args)
		if err != nil {
			return err
		}
		if p.all && !p.bySelection {
			nodes = s.keepEligible(nodes, starter.eligible)
		}
		if len(nodes) == 0 {
			return errNoNodes
		}
		nodes, err = s.guard(starter.action(), nodes, p)
		if len(nodes) == 0 {
			return err
		}
		if wait {
			return s.watch(nodes, atOnce, starter.start)
		}
		return s.forNodes(labelsOf(nodes), "started", func(_ context.Context, ident string) error {
			return starter.start(s, ident)
		})
	})
}

// keepEligible returns the eligible nodes, and says how many others there were.
func (s session) keepEligible(nodes []client.NodeSummary, eligible func(client.NodeSummary) bool) []client.NodeSummary {
	var kept []client.NodeSummary
	for _, n := range nodes {
		if eligible(n) {
			kept = append(kept, n)
		}
	}
	if len(kept) < len(nodes) {
		s.note("Leaving out %d of %d nodes, whose state or driver does not allow it.", len(nodes)-len(kept), len(nodes))
	}
	return kept
}

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect NODE...|--where KEY=VALUE|--all",
		Short:   "Inspect nodes",
		Example: "  muster inspect --where rack=R1 --wait\n  muster inspect --method bmc r1-01 --wait\n  muster inspect --tests cpu,memory,disk --test-duration 5m r1-01",
	}
	options := addInspectOptions(cmd)
	cmd.Flags().BoolVar(&options.manageBoot, "manage-boot", true, "false: only wait for the report, as you boot the machine yourself")
	return runCommand(cmd, options)
}

func reapplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reapply NODE...|--where KEY=VALUE|--all",
		Short: "Run the hooks and policies again on the stored report, without a boot",
	}
	return withSource(bestSource, runCommand(cmd, reapplier{}))
}

type reapplier struct{}

func (reapplier) eligible(n client.NodeSummary) bool { return hasEnded(n) }

func (reapplier) action() action {
	return action{verb: "reapply the policies to", harmless: true, whyNot: func(n client.NodeSummary) string {
		if hasEnded(n) {
			return ""
		}
		return "it has no inspection that has ended"
	}}
}

func (reapplier) start(s session, ident string) error { return s.api.Reapply(s.ctx, ident, s.source) }

func abortCommand() *cobra.Command {
	return withAll(clientCommand(&cobra.Command{
		Use:   "abort NODE...|--where KEY=VALUE|--all",
		Short: "Abort inspections that are starting or waiting",
	}, func(s session, args []string) error {
		idents, err := s.identsToActOn(args, action{verb: "abort the inspection of", harmless: true, whyNot: func(n client.NodeSummary) string {
			if isUnderWay(n) {
				return ""
			}
			return "it is not being inspected"
		}})
		if len(idents) == 0 {
			return err
		}
		return s.tryForNodes(idents, "abort requested", func(ctx context.Context, ident string) (string, error) {
			reply, err := s.api.Abort(ctx, ident)
			return reply.Reason, err
		})
	}))
}
