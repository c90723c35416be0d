package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/hardware/fleet"
)

func fleetCommand() *cobra.Command {
	return parent("fleet", "Ask about all nodes at once", outliersCommand(), cablingCommand(), findCommand())
}

func outliersCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "outliers", Short: "List the servers that differ from most others of their model", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		var result fleet.Outliers
		if err := s.get("/v1/fleet/outliers", &result); err != nil {
			return err
		}
		return s.print(result, func() error { return s.printOutliers(result) })
	}, "csv")
}

func (s session) printOutliers(result fleet.Outliers) error {
	var rows [][]string
	for _, o := range result.Outliers {
		for _, d := range o.Differences {
			share := strconv.Itoa(d.Agreeing) + " of " + strconv.Itoa(d.Of)
			rows = append(rows, []string{o.Node, o.Model, d.Aspect, d.Value, d.Majority, share})
		}
	}
	header := []string{"NODE", "MODEL", "ASPECT", "VALUE", "MAJORITY", "AGREEING"}
	if s.format == "csv" {
		return s.csv(header, rows)
	}
	if len(rows) > 0 {
		if err := s.sheet(header, rows); err != nil {
			return err
		}
		s.line("")
	}
	s.line("Outliers: %d among %d servers.", len(result.Outliers), result.Compared)
	if rest := result.Nodes - result.Compared; rest > 0 {
		s.line("Not compared: %d, whose model is unknown or has fewer than three servers.", rest)
	}
	return nil
}

func cablingCommand() *cobra.Command {
	var onlyProblems bool
	cmd := clientCommand(&cobra.Command{
		Use: "cabling", Short: "List what is plugged into which switch port, by LLDP", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		var cabling fleet.Cabling
		if err := s.get("/v1/fleet/cabling", &cabling); err != nil {
			return err
		}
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
