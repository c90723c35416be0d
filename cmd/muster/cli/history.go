package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/hardware/inventory"
	"muster/internal/inspection/history"
)

func historyCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "history NODE",
		Short: "List a node's inspections, and what changed in each",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		past, err := s.api.History(s.ctx, args[0])
		if err != nil {
			return err
		}
		return s.print(past, func() error {
			var rows [][]string
			for _, run := range past.Runs {
				rows = append(rows, []string{shortID(run.Run), localTime(run.StartedAt), string(run.Kind), string(run.State), whatChanged(run)})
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
	if len(run.Changes) > shown {
		notes = append(notes, fmt.Sprintf("and %d more", len(run.Changes)-shown))
	}
	if run.HasInventory && len(run.Changes) == 0 {
		if run.ComparedWith == nil {
			notes = append(notes, "no earlier inventory")
		} else {
			notes = append(notes, "nothing")
		}
	}
	if run.Error != nil {
		notes = append(notes, "error: "+inventory.Excerpt(*run.Error, 100))
	}
	return strings.Join(notes, "; ")
}
