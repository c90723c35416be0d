package cli

import (
	"github.com/spf13/cobra"

	"muster/internal/inspection/history"
)

func diffCommand() *cobra.Command {
	return withSource(newestSource, clientCommand(&cobra.Command{
		Use:   "diff NODE [A [B]]",
		Short: "Show what changed in a node's hardware",
		Args:  cobra.RangeArgs(1, 3),
		Long: "Show what changed in a node's hardware from run A to run B, as muster history names them.\n" +
			"B defaults to the newest inventory, and A to the last accepted one before B.\n" +
			"Both must have one source: what a ramdisk reported is never compared with what a BMC told.",
	}, func(s session, args []string) error {
		query := history.DiffQuery{Source: s.source}
		if len(args) > 1 {
			query.From = args[1]
		}
		if len(args) > 2 {
			query.To = args[2]
		}
		diff, err := s.api.Diff(s.ctx, args[0], query)
		if err != nil {
			return err
		}
		return s.print(diff, func() error { return s.printDiff(args[0], diff) })
	}))
}

func (s session) printDiff(label string, diff history.Diff) error {
	if diff.From == nil {
		s.line("%s has no accepted inventory before run %s from the same source, so there is nothing to compare.", label, shortID(diff.To.Run))
		return nil
	}
	s.line("%s: run %s (%s) → run %s (%s)", label, shortID(diff.From.Run), localTime(diff.From.ReportedAt), shortID(diff.To.Run), localTime(diff.To.ReportedAt))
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
