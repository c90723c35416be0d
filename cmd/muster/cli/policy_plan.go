package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/node/finding"
	"muster/internal/processing/dryrun"
)

func policyPlanCommand() *cobra.Command {
	var summary bool
	cmd := clientCommand(&cobra.Command{
		Use:   "plan DIR [NODE...]",
		Short: "Show what the policies and expectations in a directory would do to each node; changes nothing",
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
		query, eraseCount := s.fleetQuery("Judged", p.Request)
		plan, err := s.api.Plan(s.ctx, files, query)
		eraseCount()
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
	var byNode, printed [][]string
	for _, n := range nodes {
		label := cmp.Or(n.Name, n.UUID)
		for action, effect := range n.Actions {
			byNode = append(byNode, []string{label, action, effect.Place(), effect.String()})
		}
		printed = append(printed, printedRows(n.Output, label)...)
		if n.Error != "" {
			byNode = append(byNode, []string{label, "error", "-", n.Error})
		}
	}
	if err := s.section([]string{"NODE", "AT", "PRINTED"}, printed); err != nil {
		return err
	}
	if err := s.section([]string{"NODE", "WOULD BE", "BY", "EFFECT"}, byNode); err != nil {
		return err
	}

	var byEffect [][]string
	for _, total := range totals.Effects {
		effect := strings.TrimSpace(fmt.Sprint(total.Kind, " ", total.Key))
		byEffect = append(byEffect, []string{strconv.Itoa(total.Nodes), total.Action, total.Place(), effect})
	}
	if err := s.section([]string{"NODES", "WOULD BE", "BY", "EFFECT"}, byEffect); err != nil {
		return err
	}
	if err := s.printVerdictChanges(nodes, totals.Verdicts); err != nil {
		return err
	}

	for _, unknown := range totals.UnknownPaths {
		s.line("Warning: %s", unknown)
	}
	s.line("Nodes: %d would change, %d would fail, %d would stay as they are, %d could not be judged, %d have no inventory.",
		totals.Changed, totals.Failed, totals.Unchanged, totals.Errors, totals.Uninspected)
	return nil
}

// printVerdictChanges lists the findings that would come and go, then counts the verdicts that would change.
func (s session) printVerdictChanges(nodes []dryrun.NodePlan, totals []dryrun.VerdictTotal) error {
	var byNode, byChange [][]string
	for _, n := range nodes {
		if n.Verdict == nil {
			continue
		}
		changes := slices.Concat(
			describe(n.Verdict.New, func(f finding.Finding) string { return "+ " + describeFinding(f) }),
			describe(describeGaps(n.Verdict.NotMeasured), func(gap string) string { return "+ unknown: " + gap }),
			describe(n.Verdict.Cleared, func(f finding.Finding) string { return "- " + describeFinding(f) }),
		)
		if len(changes) == 0 {
			changes = []string{"what is not measured is no longer asked for"}
		}
		for _, change := range changes {
			byNode = append(byNode, []string{cmp.Or(n.Name, n.UUID), string(n.Verdict.From), string(n.Verdict.To), change})
		}
	}
	for _, total := range totals {
		byChange = append(byChange, []string{strconv.Itoa(total.Nodes), string(total.From), string(total.To)})
	}
	if err := s.section([]string{"NODE", "VERDICT", "WOULD BE", "FINDINGS"}, byNode); err != nil {
		return err
	}
	return s.section([]string{"NODES", "VERDICT", "WOULD BE"}, byChange)
}
