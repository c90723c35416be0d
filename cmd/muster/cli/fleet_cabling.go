package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/hardware/fleet"
)

func fleetCablingCommand() *cobra.Command {
	var onlyProblems bool
	cmd := clientCommand(&cobra.Command{
		Use:   "cabling [NODE...]",
		Short: "List what is plugged into which switch port, by LLDP",
	}, func(s session, args []string) error {
		isSelected, err := s.isSelected(args)
		if err != nil {
			return err
		}
		cabling, err := s.api.Cabling(s.ctx, s.source)
		if err != nil {
			return err
		}
		cabling.Links = slices.DeleteFunc(cabling.Links, func(c fleet.Cable) bool { return !isSelected(c.UUID) })
		if onlyProblems {
			cabling.Links = slices.DeleteFunc(cabling.Links, func(c fleet.Cable) bool { return c.Problem == "" })
		}
		return s.print(cabling, func() error {
			var rows [][]string
			for _, c := range cabling.Links {
				rows = append(rows, []string{c.Node, c.NIC, c.MAC, c.Switch, c.Port, vlansOf(c.Link), c.Summary})
			}
			return s.sheet([]string{"NODE", "NIC", "MAC", "SWITCH", "PORT", "VLAN", "PROBLEM"}, rows)
		})
	}, "csv")
	cmd.Flags().BoolVar(&onlyProblems, "problems", false, "show only the links that are flagged")
	return cmd
}

// vlansOf gives the untagged VLAN, then the tagged ones in brackets.
func vlansOf(link fleet.Link) string {
	var text string
	var tagged []string
	if link.VLAN != 0 {
		text = strconv.Itoa(link.VLAN)
	}
	for _, id := range link.VLANs {
		if id != link.VLAN {
			tagged = append(tagged, strconv.Itoa(id))
		}
	}
	if tagged != nil {
		text += " [" + strings.Join(tagged, " ") + "]"
	}
	return strings.TrimSpace(text)
}
