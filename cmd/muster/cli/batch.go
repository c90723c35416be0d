package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"muster/internal/inspection/batch"
	"muster/internal/run"
)

func batchCommand() *cobra.Command {
	return parent("batch", "Inspect a selection at a set pace",
		batchStartCommand(),
		batchListCommand(),
		batchShowCommand(),
		batchWatchCommand(),
		batchSteerCommand("pause", "Start no more inspections; those under way go on"),
		batchSteerCommand("resume", "Let a paused batch go on, and count its failures afresh"),
		batchSteerCommand("abort", "Abort the inspections under way, and skip the rest"),
		batchRetryCommand(),
	)
}

// batchOptions are the flags that say which nodes a batch inspects, and how.
type batchOptions struct {
	*inspectOptions
	batch.Options
}

func addBatchOptions(cmd *cobra.Command) *batchOptions {
	o := &batchOptions{inspectOptions: addInspectOptions(withGuard(withAll(cmd)))}
	flags := cmd.Flags()
	flags.Int32Var(&o.AtOnce, "at-once", batch.DefaultAtOnce, "how many nodes may be under way at a time")
	flags.Int32Var(&o.PerRack, "per-rack", 0, "how many of those may have the same extra.rack; 0 is any number")
	flags.Int32Var(&o.MaxFailures, "max-failures", 0, "pause the batch at this many failures; 0 is never")
	return o
}

func (o *batchOptions) request(s session, args []string) (batch.Request, error) {
	if o.AtOnce < 1 {
		return batch.Request{}, errors.New("--at-once must be 1 or more")
	}
	p, err := s.mustPick(args)
	req := batch.Request{Request: p.Request, All: p.all, Options: o.Options}
	req.Method = o.method.chosen
	if o.tests != nil {
		req.Tests = o.tests
		req.TestSeconds = int32(o.testDuration.Seconds())
	}
	return req, err
}

// confirmBatch shows the members of a dry run. It returns the UUIDs of those to inspect, which are none unless the user goes on.
func (s session) confirmBatch(planned batch.Started, when string) (confirmed []string, err error) {
	shown := newPreview("reboot and inspect" + when)
	if planned.Method == run.FromBMC {
		shown.Action = "read" + when + " the BMCs of"
	}
	for _, m := range planned.Members {
		if shown.add(m.Node, m.Reason) {
			confirmed = append(confirmed, m.UUID)
		}
	}
	goOn, err := s.confirm(shown, planned.Method != run.FromBMC)
	if !goOn {
		return nil, err
	}
	return confirmed, nil
}

// startBatch asks twice: for what would be done, and then to do that and no more.
func (s session) startBatch(start func(batch.Guard) (batch.Started, error)) error {
	planned, err := start(batch.Guard{DryRun: true})
	if err != nil {
		return err
	}
	confirmed, err := s.confirmBatch(planned, "")
	if confirmed == nil {
		return err
	}
	started, err := start(batch.Guard{Confirmed: confirmed})
	if err != nil {
		return err
	}
	if wait, _ := s.cmd.Flags().GetBool("wait"); wait {
		s.note("Started batch %s. It goes on if you stop watching.", started.ID)
		return s.watchBatch(started.ID)
	}
	return s.print(started.Status, func() error {
		s.line("Started batch %s of %s, %d at once. Next: muster batch watch %[1]s", started.ID, countOfNodes(started.Pending), started.AtOnce)
		return nil
	})
}

func withWait(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("wait", false, "then watch the batch, and exit with 1 unless all its inspections finish")
	return cmd
}

func batchStartCommand() *cobra.Command {
	cmd := withWait(&cobra.Command{
		Use:     "start NODE...|--where KEY=VALUE|--all",
		Short:   "Start a batch, which goes on in the service",
		Example: "  muster batch start --where rack=R1 --at-once 10 --max-failures 3 --wait\n  muster batch start --all --method bmc --at-once 200",
	})
	options := addBatchOptions(cmd)
	return clientCommand(cmd, func(s session, args []string) error {
		req, err := options.request(s, args)
		if err != nil {
			return err
		}
		return s.startBatch(func(guard batch.Guard) (batch.Started, error) { return s.api.StartBatch(s.ctx, req, guard) })
	})
}

func batchRetryCommand() *cobra.Command {
	return withWait(withGuard(clientCommand(&cobra.Command{
		Use:   "retry BATCH",
		Short: "Start a new batch of the nodes that failed in this one",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		return s.startBatch(func(guard batch.Guard) (batch.Started, error) { return s.api.RetryBatch(s.ctx, args[0], guard) })
	})))
}

func batchSteerCommand(verb, short string) *cobra.Command {
	return clientCommand(&cobra.Command{Use: verb + " BATCH", Short: short, Args: cobra.ExactArgs(1)}, func(s session, args []string) error {
		status, err := s.api.SteerBatch(s.ctx, args[0], verb)
		if err != nil {
			return err
		}
		return s.print(status, func() error {
			s.line("Batch %s is %s: %s.", status.ID, status.State, describeCounts(status.Counts))
			return nil
		})
	})
}

func describeCounts(c run.Counts) string {
	return fmt.Sprintf("%d finished, %d failed, %d skipped, %d running and %d pending, of %d", c.Finished, c.Failed, c.Skipped, c.Running, c.Pending, c.Total)
}

func batchListCommand() *cobra.Command {
	var limit int
	cmd := clientCommand(&cobra.Command{
		Use:   "list",
		Short: "List the batches, newest first",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		batches, err := s.api.Batches(s.ctx, limit)
		if err != nil {
			return err
		}
		return s.print(batches, func() error {
			var rows [][]string
			for _, b := range batches {
				row := []string{b.ID, string(b.State), localTime(b.StartedAt), string(b.Method)}
				row = append(row, describe([]int{b.Total, b.Pending, b.Running, b.Finished, b.Failed, b.Skipped}, strconv.Itoa)...)
				rows = append(rows, append(row, b.Schedule, b.Selection))
			}
			return s.sheet([]string{"BATCH", "STATE", "STARTED", "METHOD", "TOTAL", "PENDING", "RUNNING", "FINISHED", "FAILED", "SKIPPED", "SCHEDULE", "SELECTION"}, rows)
		})
	}, "csv")
	cmd.Flags().IntVar(&limit, "limit", 50, "how many to list, up to 1000")
	return cmd
}
