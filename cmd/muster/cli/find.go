package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/inspection/search"
)

func findCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "find TEXT",
		Short:   "Find a node by a name, a MAC, a BMC address, a switch port, or the serial of a part",
		Long:    "Find a node by a name, a MAC, a BMC address, a switch port, or the serial of the server or of a part.\nIt also tells where a part was before. The exit status is 1 if nothing is found.",
		Args:    cobra.MinimumNArgs(1),
		Example: "  muster find 5254.0000.0D03\n  muster find tor-a1 Eth1/7\n  muster find S64FNE0R401234",
	}, func(s session, args []string) error {
		text := strings.Join(args, " ")
		found, err := s.api.Search(s.ctx, text)
		if err != nil {
			return err
		}
		if err := s.print(found, func() error { return s.printFound(found) }); err != nil {
			return err
		}
		if len(found.Matches) == 0 {
			return fmt.Errorf("no node has, or had, %q", text)
		}
		return nil
	}, "csv")
}

func (s session) printFound(found search.Found) error {
	if len(found.Matches) == 0 {
		return nil
	}
	var rows [][]string
	for _, m := range found.Matches {
		when := "now"
		if !m.Present {
			when = fmt.Sprintf("before: from %s until %s", localTime(m.Since), localTime(m.Until))
		} else if !m.Since.IsZero() {
			when = "now, since " + localTime(m.Since)
		}
		rows = append(rows, []string{m.Node, m.Rack, string(m.Kind), m.Value, m.Part, when})
	}
	if found.More > 0 {
		defer s.note("%d more are not shown.", found.More)
	}
	return s.sheet([]string{"NODE", "RACK", "MATCHED", "VALUE", "PART", "WHEN"}, rows)
}
