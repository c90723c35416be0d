package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func refusedCommand() *cobra.Command {
	var limit int
	cmd := clientCommand(&cobra.Command{
		Use:   "refused",
		Short: "List the reports that no inspection took, and why",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		refusals, err := s.api.Refused(s.ctx, limit)
		if err != nil {
			return err
		}
		return s.print(refusals, func() error {
			var rows [][]string
			for _, r := range refusals {
				bmcs := strings.Join(r.BMCAddresses, ",")
				macs := strings.Join(r.MACs, ",")
				rows = append(rows, []string{localTime(r.At), r.From, orDash(r.Serial), orDash(bmcs), orDash(macs), r.Reason})
			}
			return s.table([]string{"TIME", "FROM", "SERIAL", "BMC", "MACS", "REASON"}, rows)
		})
	})
	cmd.Flags().IntVar(&limit, "limit", 50, "how many of the newest to show")
	return cmd
}
