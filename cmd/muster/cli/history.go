package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/hardware/inventory"
	"muster/internal/inspection/history"
)

func historyCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "history NODE", Short: "List a node's inspections, and what changed in each", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		var history history.History
		if err := s.get(nodePath(args[0], "history"), &history); err != nil {
			return err
		}
		return s.print(history, func() error {
			var rows [][]string
			for _, run := range history.Runs {
				rows = append(rows, []string{shortID(run.Run), clock(run.StartedAt), string(run.Kind), string(run.State), whatChanged(run)})
			}
			return s.sheet([]string{"RUN", "STARTED", "KIND", "STATE", "WHAT CHANGED"}, rows)
		})
	})
}

func shortID(run string) string { return run[:min(len(run), 8)] }

func whatChanged(run history.PastRun) string {
	const shown = 3
	var notes []string
	for _, c := range run.Changes[:min(len(run.Changes), shown)] {
		notes = append(notes, c.Summary)
	}
	switch {
	case len(run.Changes) > shown:
		notes = append(notes, fmt.Sprintf("and %d more", len(run.Changes)-shown))
	case len(run.Changes) > 0 || !run.HasInventory:
	case run.ComparedWith == nil:
		notes = append(notes, "no earlier inventory")
	default:
		notes = append(notes, "nothing")
	}
	if run.Error != nil {
		notes = append(notes, "error: "+inventory.Excerpt(*run.Error, 100))
	}
	return strings.Join(notes, "; ")
}

func diffCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "diff NODE [A [B]]", Short: "Show what changed in a node's hardware", Args: cobra.RangeArgs(1, 3),
		Long: "Show what changed in a node's hardware from run A to run B, as muster history names them.\n" +
			"B defaults to the newest inventory, and A to the last accepted one before B.",
	}, func(s session, args []string) error {
		query := url.Values{}
		for i, run := range args[1:] {
			query.Set([]string{"from", "to"}[i], run)
		}
		var diff history.Diff
		if err := s.get(nodePath(args[0], "diff")+"?"+query.Encode(), &diff); err != nil {
			return err
		}
		return s.print(diff, func() error { return s.printDiff(args[0], diff) })
	})
}

func (s session) printDiff(label string, diff history.Diff) error {
	if diff.From == nil {
		s.line("%s has no accepted inventory before run %s, so there is nothing to compare.", label, shortID(diff.To.Run))
		return nil
	}
	s.line("%s: run %s (%s) → run %s (%s)", label, shortID(diff.From.Run), clock(diff.From.ReportedAt), shortID(diff.To.Run), clock(diff.To.ReportedAt))
	if len(diff.Changes) == 0 {
		s.line("Nothing changed.")
		return nil
	}
	s.line("")
	var rows [][]string
	for _, c := range diff.Changes {
		rows = append(rows, []string{string(c.Part), c.Summary})
	}
	return s.table([]string{"PART", "CHANGE"}, rows)
}
