package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/native"
	"muster/internal/processing/policyset"
)

// survey puts a question about every node, whose answer may end in an error.
func survey[Node, Totals any](s session, path string, question any) (answer native.Survey[Node, Totals], err error) {
	if err := s.call(http.MethodPost, path, question, &answer); err != nil || answer.Totals != nil {
		return answer, err
	}
	return answer, errors.New("the service gave up part of the way: " + answer.Error)
}

func policyPlanCommand() *cobra.Command {
	var summary bool
	cmd := clientCommand(&cobra.Command{
		Use: "plan DIR", Short: "Show what the policies in a directory would do to each node; changes nothing", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		files, err := readPolicies(args[0])
		if err != nil {
			return err
		}
		plan, err := survey[policyset.NodePlan, policyset.Totals](s, "/v1/policies/plan", native.PlanRequest{Files: files})
		if err != nil {
			return err
		}
		if summary {
			plan.Nodes = []policyset.NodePlan{}
		}
		return s.print(plan, func() error { return s.printPlan(plan.Nodes, *plan.Totals) })
	})
	cmd.Flags().BoolVar(&summary, "summary", false, "print only the totals")
	return cmd
}

func (s session) printPlan(nodes []policyset.NodePlan, totals policyset.Totals) error {
	var each, counted [][]string
	for _, n := range nodes {
		label := cmp.Or(n.Name, n.UUID)
		for action, e := range n.Actions {
			each = append(each, []string{label, action, e.Place(), e.String()})
		}
		if n.Error != "" {
			each = append(each, []string{label, "error", "-", n.Error})
		}
	}
	for _, total := range totals.Effects {
		counted = append(counted, []string{strconv.Itoa(total.Nodes), total.Action, total.Place(), strings.TrimSpace(fmt.Sprint(total.Kind, " ", total.Key))})
	}
	for i, rows := range [][][]string{each, counted} {
		if rows == nil {
			continue
		}
		if err := s.table([]string{[]string{"NODE", "NODES"}[i], "WOULD BE", "BY", "EFFECT"}, rows); err != nil {
			return err
		}
		s.line("")
	}
	s.line("Nodes: %d would change, %d would fail, %d would stay as they are, %d could not be judged, %d have no inventory.",
		totals.Changed, totals.Failed, totals.Unchanged, totals.Errors, totals.Uninspected)
	return nil
}
