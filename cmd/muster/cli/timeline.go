package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/inspection/history"
	"muster/internal/run"
)

func timelineCommand() *cobra.Command {
	var runID string
	cmd := clientCommand(&cobra.Command{
		Use:   "timeline NODE",
		Short: "Show each step of a node's inspection",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		timeline, err := s.api.Timeline(s.ctx, args[0], runID)
		if err != nil {
			return err
		}
		return s.print(timeline, func() error { return s.printTimeline(args[0], timeline) })
	})
	cmd.Flags().StringVar(&runID, "run", "", "an earlier run's `ID`, or its first characters, as muster history shows it")
	return cmd
}

func (s session) printTimeline(label string, timeline history.Timeline) error {
	s.line("%s: %s, run %s, is %s", label, timeline.Kind, timeline.Run, timeline.State)
	if timeline.State == run.Waiting && timeline.Deadline != nil {
		s.line("It times out at %s.", localTime(*timeline.Deadline))
	}
	if timeline.HeldUpBy != "" {
		s.line("%s", timeline.HeldUpBy)
	}
	s.line("")
	var rows [][]string
	for _, e := range timeline.Events {
		message := e.Message
		if e.Level == run.Warning {
			message = "warning: " + message
		}
		after := max(0, e.At.Sub(timeline.StartedAt)).Round(100 * time.Millisecond)
		rows = append(rows, []string{localTime(e.At), fmt.Sprintf("+%s", after), e.Step, message})
	}
	if err := s.table([]string{"TIME", "AFTER", "STEP", "WHAT HAPPENED"}, rows); err != nil {
		return err
	}
	s.line("")
	if timeline.TemporalURL == "" {
		s.line("Temporal workflow: %s", timeline.WorkflowID)
	} else {
		s.line("Temporal UI: %s", timeline.TemporalURL)
	}
	return nil
}
