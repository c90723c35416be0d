package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"muster/api/introspection"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/policies/rules"
)

func ruleCommand() *cobra.Command {
	return parent("rule", "Manage JSON rules, as ironic-inspector has them", ruleImportCommand(), ruleListCommand(), ruleShowCommand(), ruleDeleteCommand())
}

func rulePath(uuid string) string { return "/v1/rules/" + url.PathEscape(uuid) }

func ruleImportCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "import FILE", Short: "Create the rules in a JSON or YAML file", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		bodies, err := s.readRules(args[0])
		if err != nil {
			return err
		}
		created := make([]introspection.Rule, len(bodies))
		summaries := make([]introspection.RuleSummary, len(bodies))
		for i, body := range bodies {
			if err := s.call(http.MethodPost, "/v1/rules", body, &created[i]); err != nil {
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
		if _, err := rules.Parse(s.ctx, body, rules.Rule{}); err != nil {
			problems = append(problems, fmt.Errorf("%s: rule %d: %w", path, i+1, err))
		}
	}
	return bodies, errors.Join(problems...)
}

func ruleListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "list", Short: "List the rules, in the order in which they apply", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		var list introspection.RuleList
		if err := s.get("/v1/rules", &list); err != nil {
			return err
		}
		return s.print(list.Rules, func() error { return s.printRules(list.Rules) })
	})
}

func (s session) printRules(list []introspection.RuleSummary) error {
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
		Use: "show UUID", Short: "Show a rule, or the Rego that it compiles to", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if asRego {
			return s.showRego(args[0])
		}
		var rule introspection.Rule
		if err := s.get(rulePath(args[0]), &rule); err != nil {
			return err
		}
		return s.print(rule, func() error {
			if err := s.printRules([]introspection.RuleSummary{rule.Summary()}); err != nil {
				return err
			}
			s.line("")
			return s.table(nil, append(numbered("condition", rule.Conditions), numbered("action", rule.Actions)...))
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
	var compiled introspection.CompiledRule
	if err := s.get(rulePath(uuid)+"/rego", &compiled); err != nil {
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
		Use: "delete UUID...|--all", Short: "Delete rules",
	}, func(s session, args []string) error {
		if all == (len(args) > 0) {
			return errors.New("give either the UUIDs of rules, or --all")
		}
		if all {
			return s.call(http.MethodDelete, "/v1/rules", nil, nil)
		}
		var problems []error
		for _, uuid := range args {
			// An empty argument would make this the path that deletes every rule.
			if !node.IsUUID(uuid) {
				problems = append(problems, fmt.Errorf("%q is not a UUID; muster rule list shows them", uuid))
				continue
			}
			problems = append(problems, s.call(http.MethodDelete, rulePath(uuid), nil, nil))
		}
		return errors.Join(problems...)
	})
	cmd.Flags().BoolVar(&all, "all", false, "delete every rule")
	return cmd
}
