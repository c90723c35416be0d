package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/processing/dryrun"
)

func policyPlanCommand() *cobra.Command {
	var summary bool
	cmd := clientCommand(&cobra.Command{
		Use:   "plan DIR [NODE...]",
		Short: "Show what the policies in a directory would do to each node; changes nothing",
		Args:  cobra.MinimumNArgs(1),
	}, func(s session, args []string) error {
		files, err := readPolicies(args[0])
		if err != nil {
			return err
		}
		p, err := s.pick(args[1:])
		if err != nil {
			return err
		}
		plan, err := s.api.Plan(s.ctx, files, s.source, p.Request)
		if err != nil {
			return err
		}
		if summary {
			plan.Nodes = []dryrun.NodePlan{}
		}
		return s.print(plan, func() error { return s.printPlan(plan.Nodes, *plan.Totals) })
	})
	cmd.Flags().BoolVar(&summary, "summary", false, "print only the totals")
	return withWhere(cmd)
}

func (s session) printPlan(nodes []dryrun.NodePlan, totals dryrun.Totals) error {
	var byNode [][]string
	for _, n := range nodes {
		label := cmp.Or(n.Name, n.UUID)
		for action, effect := range n.Actions {
			byNode = append(byNode, []string{label, action, effect.Place(), effect.String()})
		}
		if n.Error != "" {
			byNode = append(byNode, []string{label, "error", "-", n.Error})
		}
	}
	if err := s.printEffects("NODE", byNode); err != nil {
		return err
	}

	var byEffect [][]string
	for _, total := range totals.Effects {
		effect := strings.TrimSpace(fmt.Sprint(total.Kind, " ", total.Key))
		byEffect = append(byEffect, []string{strconv.Itoa(total.Nodes), total.Action, total.Place(), effect})
	}
	if err := s.printEffects("NODES", byEffect); err != nil {
		return err
	}

	s.line("Nodes: %d would change, %d would fail, %d would stay as they are, %d could not be judged, %d have no inventory.",
		totals.Changed, totals.Failed, totals.Unchanged, totals.Errors, totals.Uninspected)
	return nil
}

// printEffects prints one table of a plan and an empty line, or nothing if there are no rows.
func (s session) printEffects(firstColumn string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	if err := s.table([]string{firstColumn, "WOULD BE", "BY", "EFFECT"}, rows); err != nil {
		return err
	}
	s.line("")
	return nil
}
