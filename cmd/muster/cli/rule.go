package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/policies/isolated"
	"muster/policies/rules"
)

func ruleCommand() *cobra.Command {
	return parent("rule", "Manage JSON rules, as ironic-inspector has them",
		ruleImportCommand(),
		ruleListCommand(),
		ruleShowCommand(),
		ruleDeleteCommand(),
	)
}

func ruleImportCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "import FILE",
		Short: "Create the rules in a JSON or YAML file",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		bodies, err := s.readRules(args[0])
		if err != nil {
			return err
		}
		created := make([]client.Rule, len(bodies))
		summaries := make([]client.RuleSummary, len(bodies))
		for i, body := range bodies {
			created[i], err = s.api.CreateRule(s.ctx, body)
			if err != nil {
				return fmt.Errorf("%s: rule %d: %w (the %d before it were created)", args[0], i+1, err, i)
			}
			summaries[i] = created[i].Summary()
		}
		return s.print(created, func() error { return s.printRules(summaries) })
	})
}

// readRules checks every rule of a file, so that a mistake in the last leaves none created.
func (s session) readRules(path string) ([]json.RawMessage, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	bodies, err := rules.ReadFile(path, text)
	problems := []error{err}
	for i, body := range bodies {
		if _, err := isolated.ParseRule(s.ctx, body, rules.Rule{}, isolated.Options{}); err != nil {
			problems = append(problems, fmt.Errorf("%s: rule %d: %w", path, i+1, err))
		}
	}
	return bodies, errors.Join(problems...)
}

func ruleListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "list",
		Short: "List the rules, in the order in which they apply",
		Args:  cobra.NoArgs,
	}, func(s session, _ []string) error {
		list, err := s.api.Rules(s.ctx)
		if err != nil {
			return err
		}
		return s.print(list, func() error { return s.printRules(list) })
	})
}

func (s session) printRules(list []client.RuleSummary) error {
	text := func(optional *string) string {
		if optional == nil {
			return "-"
		}
		return orDash(*optional)
	}
	var rows [][]string
	for _, rule := range list {
		rows = append(rows, []string{rule.UUID, strconv.FormatBool(rule.Revert), text(rule.Scope), text(rule.Description)})
	}
	return s.table([]string{"UUID", "REVERT", "SCOPE", "DESCRIPTION"}, rows)
}

func ruleShowCommand() *cobra.Command {
	var asRego bool
	cmd := clientCommand(&cobra.Command{
		Use:   "show UUID",
		Short: "Show a rule, or the Rego that it compiles to",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if asRego {
			return s.showRego(args[0])
		}
		rule, err := s.api.Rule(s.ctx, args[0])
		if err != nil {
			return err
		}
		return s.print(rule, func() error {
			if err := s.printRules([]client.RuleSummary{rule.Summary()}); err != nil {
				return err
			}
			s.line("")
			conditions := numbered("condition", rule.Conditions)
			actions := numbered("action", rule.Actions)
			return s.table(nil, slices.Concat(conditions, actions))
		})
	})
	cmd.Flags().BoolVar(&asRego, "rego", false, "print the compiled Rego")
	return cmd
}

func numbered(what string, parts []jsondoc.Object) (rows [][]string) {
	for i, part := range parts {
		rows = append(rows, []string{fmt.Sprintf("%s %d", what, i+1), asCell(part)})
	}
	return rows
}

// asCell writes text as it is, and any other value as JSON.
func asCell(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

func (s session) showRego(uuid string) error {
	compiled, err := s.api.RuleRego(s.ctx, uuid)
	if err != nil {
		return err
	}
	return s.print(compiled, func() error {
		_, err := io.WriteString(s.out, plainLines(compiled.Rego))
		return err
	})
}

func ruleDeleteCommand() *cobra.Command {
	var all bool
	cmd := clientCommand(&cobra.Command{
		Use:   "delete UUID...|--all",
		Short: "Delete rules",
	}, func(s session, args []string) error {
		if !eitherAllOrNamed(all, args) {
			return errors.New("give either the UUIDs of rules, or --all")
		}
		if all {
			return s.api.DeleteAllRules(s.ctx)
		}
		var problems []error
		for _, uuid := range args {
			if !node.IsUUID(uuid) {
				problems = append(problems, fmt.Errorf("%q is not a UUID; muster rule list shows them", uuid))
				continue
			}
			problems = append(problems, s.api.DeleteRule(s.ctx, uuid))
		}
		return errors.Join(problems...)
	})
	cmd.Flags().BoolVar(&all, "all", false, "delete every rule")
	return cmd
}

// eitherAllOrNamed reports whether a command was given --all or arguments, and not both.
func eitherAllOrNamed(all bool, args []string) bool {
	if all {
		return len(args) == 0
	}
	return len(args) > 0
}
