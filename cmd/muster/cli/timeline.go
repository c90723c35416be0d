package cli

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/api/introspection"
	"muster/internal/inspection/history"
	"muster/internal/run"
)

func timelineCommand() *cobra.Command {
	var r string
	cmd := clientCommand(&cobra.Command{
		Use: "timeline NODE", Short: "Show each step of a node's inspection", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		var timeline history.Timeline
		if err := s.get(nodePath(args[0], "timeline")+"?run="+url.QueryEscape(r), &timeline); err != nil {
			return err
		}
		return s.print(timeline, func() error { return s.printTimeline(args[0], timeline) })
	})
	cmd.Flags().StringVar(&r, "run", "", "an earlier run's `ID`, or its first characters, as muster history shows it")
	return cmd
}

func (s session) printTimeline(label string, timeline history.Timeline) error {
	s.line("%s: %s, run %s, is %s", label, timeline.Kind, timeline.Run, timeline.State)
	if timeline.State == run.Waiting && timeline.Deadline != nil {
		s.line("It times out at %s.", clock(*timeline.Deadline))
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
		rows = append(rows, []string{clock(e.At), fmt.Sprintf("+%s", after), e.Step, message})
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

func refusedCommand() *cobra.Command {
	var limit int
	cmd := clientCommand(&cobra.Command{
		Use: "refused", Short: "List the reports that no inspection took, and why", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		var list introspection.RefusedList
		if err := s.get(fmt.Sprintf("/v1/refused?limit=%d", limit), &list); err != nil {
			return err
		}
		return s.print(list.Refused, func() error {
			var rows [][]string
			for _, r := range list.Refused {
				rows = append(rows, []string{clock(r.At), r.From, orDash(r.Serial), orDash(strings.Join(r.BMCAddresses, ",")), orDash(strings.Join(r.MACs, ",")), r.Reason})
			}
			return s.table([]string{"TIME", "FROM", "SERIAL", "BMC", "MACS", "REASON"}, rows)
		})
	})
	cmd.Flags().IntVar(&limit, "limit", 50, "how many of the newest to show")
	return cmd
}
