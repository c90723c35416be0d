package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"muster/internal/importers/inspector"
	"muster/internal/platform/fault"
)

func importCommand() *cobra.Command {
	return parent("import", "Take over from another service", importInspectorCommand())
}

func importInspectorCommand() *cobra.Command {
	var confs []string
	var target, from, cloud string
	cmd := &cobra.Command{
		Use: "ironic-inspector", Short: "Convert ironic-inspector's settings, or copy its rules, statuses and data", Args: cobra.NoArgs,
		Long: "With --conf, turn ironic-inspector's settings into Muster's; this needs no service.\n" +
			"With --from, copy rules, statuses and stored data from the running ironic-inspector to the running Muster.\n" +
			"Neither changes ironic-inspector or Ironic, and both can be repeated.",
		Example: "  muster import ironic-inspector --conf /etc/ironic-inspector/inspector.conf --write muster.yaml\n" +
			"  muster import ironic-inspector --from http://192.0.2.1:5050 --url http://127.0.0.1:5051",
	}
	cmd.Flags().StringArrayVar(&confs, "conf", nil, "an inspector.conf to convert; repeat it for files that override the first")
	cmd.Flags().StringVar(&target, "write", "", "the file to write the settings to (default: standard output)")
	cmd.Flags().StringVar(&from, "from", "", "ironic-inspector's URL")
	cmd.Flags().StringVar(&cloud, "cloud", "", "the entry of clouds.yaml to log in to ironic-inspector with")
	return clientCommand(cmd, func(s session, _ []string) error {
		switch {
		case len(confs) == 0 && (from == "" || target != ""):
			return errors.New("give --conf FILE to convert the settings, or --from URL to copy the rules and data")
		case len(confs) > 0 && from != "" && target == "":
			return errors.New("--conf with --from needs --write FILE, as both would print")
		case len(confs) > 0:
			if err := convertSettings(confs, target, s.out, cmd.ErrOrStderr()); err != nil || from == "" {
				return err
			}
		}
		source, err := inspector.NewSource(from, cloud)
		if err != nil {
			return err
		}
		return s.copyFrom(source)
	})
}

func convertSettings(confs []string, target string, stdout, stderr io.Writer) error {
	settings, err := inspector.Convert(confs...)
	if err != nil {
		return err
	}
	text, err := settings.YAML()
	if err != nil {
		return err
	}
	for _, note := range settings.Notes {
		fmt.Fprintln(stderr, plain(note))
	}
	if target == "" {
		_, err := stdout.Write(text)
		return err
	}
	switch old, err := os.ReadFile(target); {
	case errors.Is(err, fs.ErrNotExist):
		return os.WriteFile(target, text, 0o600) // it holds passwords
	case err == nil && !bytes.Equal(old, text):
		return fmt.Errorf("%s exists, with other settings; remove it, or write to another file", target)
	default:
		return err
	}
}

// copied is the output of an import.
type copied struct {
	Rules []inspector.Outcome `json:"rules"`
	Nodes []inspector.Outcome `json:"nodes"`
}

func (s session) copyFrom(source inspector.Source) (err error) {
	// ironic-inspector has no such route, and it shares our default port.
	if err := s.get("/v1/refused?limit=1", nil); errors.Is(err, fault.NotFound) {
		return fmt.Errorf("%s is not Muster; give Muster's address with --url or MUSTER_URL", s.base.Redacted())
	} else if err != nil {
		return err
	}
	var result copied
	if result.Rules, err = s.copyRules(source); err != nil {
		return err
	}
	if result.Nodes, err = s.copyNodes(source); err != nil {
		return err
	}
	if err := s.print(result, func() error { s.printCopied("rule", result.Rules); s.printCopied("node", result.Nodes); return nil }); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Concat(result.Rules, result.Nodes), func(o inspector.Outcome) bool { return o.Result == inspector.Failed }) {
		return errors.New("not everything was copied; mend what failed, and import again")
	}
	return nil
}

// copyRules goes one at a time, since the order of rules decides which one wins.
func (s session) copyRules(source inspector.Source) ([]inspector.Outcome, error) {
	rules, err := source.Rules(s.ctx)
	outcomes := make([]inspector.Outcome, len(rules))
	for i, rule := range rules {
		outcomes[i] = inspector.Outcome{UUID: fmt.Sprint(rule["uuid"]), Result: inspector.Copied}
		switch err := s.call(http.MethodPost, "/v1/rules", rule, nil); {
		case errors.Is(err, fault.Conflict):
			outcomes[i].Result = inspector.Unchanged
		case errors.Is(err, fault.Invalid):
			outcomes[i].Result, outcomes[i].Reason = inspector.Failed, err.Error()
		case err != nil:
			return nil, err
		}
	}
	return outcomes, err
}

func (s session) copyNodes(source inspector.Source) ([]inspector.Outcome, error) {
	const atOnce = 4 // ironic-inspector is still in service
	statuses, err := source.Statuses(s.ctx)
	if err != nil {
		return nil, err
	}
	outcomes := make([]inspector.Outcome, len(statuses))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, status := range statuses {
		group.Go(func() error {
			record, err := source.Record(s.ctx, status)
			if err == nil {
				err = s.call(http.MethodPost, "/v1/import/ironic-inspector", record, &outcomes[i])
			}
			if errors.Is(err, inspector.ErrUnderWay) {
				outcomes[i] = inspector.Outcome{UUID: status.UUID, Result: inspector.Skipped, Reason: err.Error()}
			} else if err != nil {
				outcomes[i] = inspector.Outcome{UUID: status.UUID, Result: inspector.Failed, Reason: err.Error()}
			}
			return s.ctx.Err()
		})
	}
	return outcomes, group.Wait()
}

func (s session) printCopied(what string, outcomes []inspector.Outcome) {
	counts := map[inspector.Result]int{}
	for _, outcome := range outcomes {
		if counts[outcome.Result]++; outcome.Reason != "" {
			s.line("%s %s %s: %s", what, outcome.UUID, outcome.Result, outcome.Reason)
		}
	}
	s.line("%ss: %d copied, %d unchanged, %d skipped, %d failed", what,
		counts[inspector.Copied], counts[inspector.Unchanged], counts[inspector.Skipped], counts[inspector.Failed])
}
