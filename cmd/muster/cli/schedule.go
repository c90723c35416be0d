package cli

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/inspection/batch"
)

func scheduleCommand() *cobra.Command {
	return parent("schedule", "Repeat a batch",
		scheduleAddCommand(),
		scheduleListCommand(),
		scheduleSteerCommand("pause", "Start no batches until it is resumed"),
		scheduleSteerCommand("resume", "Let a paused schedule start batches again"),
		scheduleDeleteCommand(),
	)
}

func scheduleAddCommand() *cobra.Command {
	var wanted batch.NewSchedule
	var every time.Duration
	cmd := &cobra.Command{
		Use:     "add NAME --cron TIMES|--every PERIOD NODE...|--where KEY=VALUE|--all",
		Aliases: []string{"create"},
		Short:   "Add a schedule, whose selection is evaluated each time",
		Args:    cobra.MinimumNArgs(1),
		Example: "  muster schedule add nightly --cron '0 2 * * *' --time-zone Europe/Paris --all --method bmc --at-once 200",
	}
	options := addBatchOptions(cmd)
	cmd.Flags().StringVar(&wanted.Cron, "cron", "", "when, as `\"MINUTE HOUR DAY MONTH WEEKDAY\"`")
	cmd.Flags().StringVar(&wanted.TimeZone, "time-zone", "", "the `ZONE` of --cron (default UTC)")
	cmd.Flags().DurationVar(&every, "every", 0, "when, as a period such as 6h")
	return clientCommand(cmd, func(s session, args []string) (err error) {
		wanted.Name = args[0]
		wanted.EverySeconds = int32(min(every.Seconds(), math.MaxInt32))
		if wanted.TimeZone != "" && wanted.Cron == "" {
			return errors.New("--time-zone needs --cron")
		}
		if err := wanted.Check(); err != nil {
			return err
		}
		wanted.Batch, err = options.request(s, args[1:])
		if err != nil {
			return err
		}
		planned, err := s.api.StartBatch(s.ctx, wanted.Batch, batch.Guard{DryRun: true})
		if err != nil {
			return err
		}
		if confirmed, err := s.confirmBatch(planned, ", each time that it is due,"); confirmed == nil {
			return err
		}
		added, err := s.api.AddSchedule(s.ctx, wanted)
		if err != nil {
			return err
		}
		return s.print(added, func() error {
			s.line("Added schedule %s. It is next due at %s.", added.Name, localTime(added.NextAt))
			return nil
		})
	})
}

func scheduleListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "list",
		Short: "List the schedules",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		schedules, err := s.api.Schedules(s.ctx)
		if err != nil {
			return err
		}
		return s.print(schedules, func() error {
			var rows [][]string
			for _, schedule := range schedules {
				rows = append(rows, scheduleRow(schedule))
			}
			return s.sheet([]string{"SCHEDULE", "WHEN", "NEXT", "SELECTION", "INSPECTION", "LAST BATCH", "NOTE"}, rows)
		})
	}, "csv")
}

func scheduleRow(schedule batch.Schedule) []string {
	when := schedule.Cron + " " + cmp.Or(schedule.TimeZone, "UTC")
	if schedule.Cron == "" {
		when = "every " + (time.Duration(schedule.EverySeconds) * time.Second).String()
	}
	next := localTime(schedule.NextAt)
	if schedule.Paused {
		next = "paused"
	}
	note := ""
	if schedule.LastNote != "" {
		note = "none at " + localTime(schedule.LastAt) + ": " + schedule.LastNote
	}
	return []string{schedule.Name, when, next, schedule.Batch.String(), describeOptions(schedule.Batch.Options), schedule.LastBatch, note}
}

func scheduleSteerCommand(verb, short string) *cobra.Command {
	return clientCommand(&cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1)}, func(s session, args []string) error {
		schedule, err := s.api.SteerSchedule(s.ctx, args[0], verb)
		if err != nil {
			return err
		}
		return s.print(schedule, func() error {
			s.line("Schedule %s is %sd.", schedule.Name, verb)
			return nil
		})
	})
}

func scheduleDeleteCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a schedule; a batch that it has started goes on",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if err := s.api.DeleteSchedule(s.ctx, args[0]); err != nil {
			return err
		}
		return s.print(struct{}{}, func() error {
			s.line("Deleted schedule %s.", args[0])
			return nil
		})
	})
}
