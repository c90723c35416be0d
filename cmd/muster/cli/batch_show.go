package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/hardware/health"
	"muster/internal/inspection/batch"
	"muster/internal/run"
)

func batchShowCommand() *cobra.Command {
	var listMembers bool
	cmd := clientCommand(&cobra.Command{
		Use:   "show BATCH",
		Short: "Show how far a batch is, and its failures by cause",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if listMembers || s.format == "csv" {
			return s.printMembers(args[0])
		}
		details, err := s.api.Batch(s.ctx, args[0])
		if err != nil {
			return err
		}
		return s.printBatch(details)
	}, "csv")
	cmd.Flags().BoolVar(&listMembers, "nodes", false, "list each of its nodes instead")
	return cmd
}

func (s session) printMembers(id string) error {
	members, err := s.api.BatchMembers(s.ctx, id, "")
	if err != nil {
		return err
	}
	return s.print(members, func() error {
		var rows [][]string
		for _, m := range members {
			rows = append(rows, []string{m.Node, m.Rack, string(m.State), m.Reason})
		}
		return s.sheet([]string{"NODE", "RACK", "STATE", "REASON"}, rows)
	})
}

func (s session) printBatch(d batch.Details) error {
	return s.print(d, func() error {
		var rows labelledRows
		rows.add("Batch", d.ID)
		rows.add("State", joined(string(d.State), d.Reason, timeLeft(d)))
		rows.add("Selection", d.Selection)
		rows.add("Schedule", d.Schedule)
		rows.add("Inspection", describeOptions(d.Options))
		rows.add("Started", localTime(d.StartedAt))
		if d.FinishedAt != nil {
			rows.add("Took", d.FinishedAt.Sub(d.StartedAt).Round(time.Second).String())
		}
		rows.add("Nodes", describeCounts(d.Counts))
		rows.add("Failed", describeCauses(d.Failures)...)
		rows.add("Skipped", describeCauses(d.Skips)...)
		return s.table(nil, rows)
	})
}

func describeOptions(o batch.Options) string {
	parts := []string{string(o.Method), fmt.Sprint(o.AtOnce, " at once")}
	if o.PerRack > 0 {
		parts = append(parts, fmt.Sprint(o.PerRack, " in a rack"))
	}
	if o.MaxFailures > 0 {
		parts = append(parts, fmt.Sprintf("pauses at %d failures", o.MaxFailures))
	}
	if len(o.Tests) > 0 {
		parts = append(parts, "tests "+strings.Join(describe(o.Tests, func(t health.Test) string { return string(t) }), "+"))
	}
	return joined(parts...)
}

func timeLeft(d batch.Details) string {
	if d.SecondsLeft == nil {
		return ""
	}
	return fmt.Sprintf("about %s left", time.Duration(*d.SecondsLeft)*time.Second)
}

// describeCauses gives two lines for each cause.
func describeCauses(causes []batch.Cause) (lines []string) {
	for _, cause := range causes {
		nodes := strings.Join(cause.Nodes, " ")
		if cause.Count > len(cause.Nodes) {
			nodes += " ..."
		}
		lines = append(lines, fmt.Sprintf("%s: %s", countOfNodes(cause.Count), nodes), "  "+cause.Reason)
	}
	return lines
}

func batchWatchCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "watch BATCH",
		Short: "Show a batch's progress until it ends or pauses",
		Long:  "Show a batch's progress until it ends or pauses. The exit status is 1 unless it finished without a failure.",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error { return s.watchBatch(args[0]) })
}

func (s session) watchBatch(id string) error {
	shown := newProgress(s.output)
	var d batch.Details
	err := s.waitUntil(func() (bool, error) {
		now, err := s.api.Batch(s.ctx, id)
		if err != nil {
			return false, err
		}
		shown.showBatch(now, d)
		d = now
		return d.FinishedAt != nil || d.State == run.BatchPaused && d.Running == 0, nil
	})
	if err != nil {
		return err
	}
	shown.end()
	if err := s.printBatch(d); err != nil {
		return err
	}
	switch {
	case d.State == run.BatchPaused:
		return fmt.Errorf("the batch is paused; `muster batch resume %s` lets it go on", id)
	case d.State == run.BatchAborted:
		return fmt.Errorf("batch %s was aborted", id)
	case d.Failed > 0:
		return fmt.Errorf("%d of %d failed; `muster batch retry %s` tries those again", d.Failed, d.Total, id)
	}
	return nil
}

// showBatch redraws a terminal. Elsewhere it prints a line when the counts change, and each new cause of failure.
func (p *progress) showBatch(now, before batch.Details) {
	line := joined(fmt.Sprintf("%s: %s", now.State, describeCounts(now.Counts)), timeLeft(now))
	if p.terminal != nil {
		p.draw(append(describeCauses(now.Failures), line))
		return
	}
	if now.Counts != before.Counts || now.State != before.State {
		p.line("%s", line)
	}
	for _, cause := range now.Failures {
		if p.seen[cause.Reason] == "" {
			p.seen[cause.Reason] = cause.Nodes[0]
			p.line("%s failed: %s", cause.Nodes[0], cause.Reason)
		}
	}
}
