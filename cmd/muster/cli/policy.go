package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/hardware/acceptance"
	"muster/internal/processing/policyset"
	"muster/policies"
	"muster/policies/isolated"
	"muster/policies/sandbox"
)

func policyCommand() *cobra.Command {
	return parent("policy", "Test, try out and explain Rego policies",
		policyInitCommand(),
		policyTestCommand(),
		withSource(bestSource, policyPlanCommand()),
		withSource(newestSource, policyExplainCommand()),
		withSource(bestSource, policyInputCommand()),
		policyStatusCommand(),
		policyHealthRulesCommand(),
	)
}

func policyInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Copy the example policies to a directory, to start your own from",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if holdsPolicies(args[0]) {
				return fmt.Errorf("%s already holds policies or data; give a new directory", args[0])
			}
			if err := os.CopyFS(args[0], policies.Examples()); err != nil {
				return err
			}
			output{out: cmd.OutOrStdout()}.line("Wrote the example policies. Next: muster policy test %s", args[0])
			return nil
		},
	}
}

func policyHealthRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "health-rules",
		Short:   "Print the shipped rules that judge health, to read or to change",
		Example: "  muster policy health-rules > policies/health.rego",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), policies.HealthRules)
			return err
		},
	}
}

func readPolicies(dir string) (policies.Files, error) {
	if !isDirectory(dir) {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	files, err := policies.ReadFiles(os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	if !files.Judges() {
		return nil, fmt.Errorf("%s holds no .rego file, apart from any tests, and no expectations or inspection rules", dir)
	}
	// The service would get a damaged character already replaced.
	_, err = acceptance.Parse(files)
	return files, err
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func holdsPolicies(dir string) bool {
	entries, _ := os.ReadDir(dir) // A directory that does not exist yet holds none.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return policies.Wanted(entry.Name())
	})
}

// testMemoryMiB is generous, as the command does not know the service's policies.memory_mib.
const testMemoryMiB = 768

// policyTestResult is the output of `muster policy test`.
type policyTestResult struct {
	Policies        []string `json:"policies"`
	TestsPassed     int      `json:"tests_passed"`
	Notices         []string `json:"notices,omitempty"`
	Expectations    []string `json:"expectations,omitempty"`
	InspectionRules int      `json:"inspection_rules,omitempty"`
}

func policyTestCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "test DIR",
		Short: "Compile the policies in a directory and run their tests; needs no service",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		files, err := readPolicies(args[0])
		if err != nil {
			return err
		}
		set, err := isolated.Check(s.ctx, isolated.Source{Files: files}, isolated.Options{MemoryMiB: testMemoryMiB})
		if err != nil {
			return err
		}
		result := policyTestResult{Policies: set.Policies, TestsPassed: set.TestsPassed, Notices: set.Notices, Expectations: set.ExpectationFiles}
		result.InspectionRules = set.IronicRules
		return s.print(result, func() error {
			rows := [][]string{
				{"Policies", orDash(strings.Join(result.Policies, ", "))},
				{"Tests passed", strconv.Itoa(result.TestsPassed)},
			}
			rows = append(rows, inspectionRuleRows(result.InspectionRules)...)
			rows = append(rows, labelled("Expectations", result.Expectations)...)
			rows = append(rows, labelled("Notice", result.Notices)...)
			return s.table(nil, rows)
		})
	})
}

func inspectionRuleRows(count int) [][]string {
	if count == 0 {
		return nil
	}
	return [][]string{{"Inspection rules", strconv.Itoa(count)}}
}

// labelled makes a row of each line, with the label before it.
func labelled(label string, lines []string) (rows [][]string) {
	for _, line := range lines {
		rows = append(rows, []string{label, line})
	}
	return rows
}

func policyStatusCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "status",
		Short: "Show the policy revision in force; fails if the source has a problem",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		status, err := s.api.PolicyStatus(s.ctx)
		if err != nil {
			return err
		}
		err = s.print(status, func() error { return s.table(nil, policyStatusRows(status)) })
		if err != nil {
			return err
		}
		if status.Error != "" {
			return errors.New("what the source holds is not in force")
		}
		return nil
	})
}

func policyStatusRows(status policyset.Status) [][]string {
	rows := [][]string{{"Source", "none; set policies.source"}}
	if status.Source != "" {
		rows = [][]string{
			{"Source", status.Source},
			{"Checked", localTime(status.CheckedAt)},
			{"In force", "nothing, so every inspection fails"},
		}
	}
	if status.Revision != "" {
		rows[len(rows)-1] = []string{"In force", status.Revision + ", since " + localTime(status.AcceptedAt)}
	}
	rows = append(rows, []string{"Policies", orDash(strings.Join(status.Policies, ", "))})
	rows = append(rows, []string{"JSON rules", strconv.Itoa(status.Rules)})
	rows = append(rows, inspectionRuleRows(status.InspectionRules)...)
	rows = append(rows, labelled("Expectations", status.Expectations)...)
	rows = append(rows, labelled("Notice", status.Notices)...)
	if status.RefusedRevision != "" {
		rows = append(rows, []string{"Refused", status.RefusedRevision})
	}
	if status.Error != "" {
		rows = append(rows, labelled("Error", strings.Split(status.Error, "\n"))...)
	}
	return rows
}

func policyInputCommand() *cobra.Command {
	cmd := clientCommand(&cobra.Command{
		Use:     "input NODE",
		Short:   "Print the input that policies get for a node, without secrets",
		Example: "  muster policy input r1-07 > input.json\n  opa eval -d site -i input.json data.muster",
		Args:    cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		input, err := s.api.PolicyInput(s.ctx, args[0], s.source)
		if err != nil {
			return err
		}
		return s.print(input, nil)
	})
	onlyFormats(cmd, "json")
	return cmd
}

func policyExplainCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "explain NODE",
		Short: "Show which policy or rule did what in a node's last run",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		explanation, err := s.api.Explain(s.ctx, args[0], s.source)
		if err != nil {
			return err
		}
		return s.print(explanation, func() error { return s.printExplanation(args[0], explanation) })
	})
}

func (s session) printExplanation(label string, x policyset.Explanation) error {
	s.line("%s: run %s of %s, policy revision %s", label, x.Run, localTime(x.StartedAt), orDash(x.Revision))
	if !x.Applied {
		s.line("These changes have not reached the node. %s", x.Error)
	}
	var effects, misses [][]string
	for _, step := range x.Steps {
		effects = append(effects, []string{string(step.Result), step.Place(), step.String()})
	}
	for _, undone := range x.Undone {
		effects = append(effects, []string{"undone", undone.Place(), undone.String()})
	}
	s.line("")
	if effects == nil {
		s.line("No policy or rule asked for anything.")
	} else if err := s.table([]string{"RESULT", "BY", "EFFECT"}, effects); err != nil {
		return err
	}
	if printed := printedRows(x.Output); printed != nil {
		s.line("")
		if err := s.table([]string{"AT", "PRINTED"}, printed); err != nil {
			return err
		}
	}
	for _, miss := range x.Unmatched {
		saw := strings.Join(miss.Saw, ", ")
		if len(miss.Saw) == 0 {
			saw = "no such field"
		}
		misses = append(misses, []string{miss.Rule, orDash(miss.Description), miss.Condition, saw})
	}
	if misses == nil {
		return nil
	}
	s.line("")
	return s.table([]string{"RULE THAT DID NOT MATCH", "DESCRIPTION", "FALSE CONDITION", "SAW"}, misses)
}

// printedRows has a row for each call of print, which begins with the leading cells.
func printedRows(output sandbox.Output, leading ...string) (rows [][]string) {
	for _, p := range output.Printed {
		rows = append(rows, slices.Concat(leading, []string{fmt.Sprintf("%s:%d", p.File, p.Line), p.Text}))
	}
	if output.PrintsDropped > 0 {
		rows = append(rows, slices.Concat(leading, []string{"-", fmt.Sprintf("and %d more, which are not kept", output.PrintsDropped)}))
	}
	return rows
}
