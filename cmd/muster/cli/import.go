package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
		Use:   "ironic-inspector",
		Short: "Convert ironic-inspector's settings, or copy its rules, statuses and data",
		Args:  cobra.NoArgs,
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
		converting := len(confs) > 0
		copying := from != ""
		if !converting && (!copying || target != "") {
			return errors.New("give --conf FILE to convert the settings, or --from URL to copy the rules and data")
		}
		if converting && copying && target == "" {
			return errors.New("--conf with --from needs --write FILE, as both would print")
		}
		if converting {
			if err := convertSettings(confs, target, s.out, cmd.ErrOrStderr()); err != nil {
				return err
			}
		}
		if !copying {
			return nil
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
	old, err := os.ReadFile(target)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(target, text, 0o600) // It holds passwords.
	}
	if err != nil {
		return err
	}
	if !bytes.Equal(old, text) {
		return fmt.Errorf("%s exists, with other settings; remove it, or write to another file", target)
	}
	return nil
}

// copied is the output of an import.
type copied struct {
	Rules []inspector.Outcome `json:"rules"`
	Nodes []inspector.Outcome `json:"nodes"`
}

func (s session) copyFrom(source inspector.Source) error {
	if err := s.checkIsMuster(); err != nil {
		return err
	}
	rules, err := s.copyRules(source)
	if err != nil {
		return err
	}
	nodes, err := s.copyNodes(source)
	if err != nil {
		return err
	}
	err = s.print(copied{Rules: rules, Nodes: nodes}, func() error {
		s.printCopied("rule", rules)
		s.printCopied("node", nodes)
		return nil
	})
	if err != nil {
		return err
	}
	for _, outcome := range slices.Concat(rules, nodes) {
		if outcome.Result == inspector.Failed {
			return errors.New("not everything was copied; mend what failed, and import again")
		}
	}
	return nil
}

// checkIsMuster calls a route that ironic-inspector lacks. The two have the same default port, and are easily mixed up.
func (s session) checkIsMuster() error {
	_, err := s.api.Refused(s.ctx, 1)
	if errors.Is(err, fault.NotFound) {
		return fmt.Errorf("%s is not Muster; give Muster's address with --url or MUSTER_URL", s.api.URL())
	}
	return err
}

// copyRules goes one at a time, since the order of rules decides which one wins.
func (s session) copyRules(source inspector.Source) ([]inspector.Outcome, error) {
	rules, err := source.Rules(s.ctx)
	if err != nil {
		return nil, err
	}
	outcomes := make([]inspector.Outcome, len(rules))
	for i, rule := range rules {
		outcomes[i].UUID = fmt.Sprint(rule["uuid"])
		_, err := s.api.CreateRule(s.ctx, rule)
		switch {
		case err == nil:
			outcomes[i].Result = inspector.Copied
		case errors.Is(err, fault.Conflict):
			outcomes[i].Result = inspector.Unchanged
		case errors.Is(err, fault.Invalid):
			outcomes[i].Result = inspector.Failed
			outcomes[i].Reason = err.Error()
		default:
			return nil, err
		}
	}
	return outcomes, nil
}

func (s session) copyNodes(source inspector.Source) ([]inspector.Outcome, error) {
	const atOnce = 4 // Few, as ironic-inspector is still in service.
	statuses, err := source.Statuses(s.ctx)
	if err != nil {
		return nil, err
	}
	outcomes := make([]inspector.Outcome, len(statuses))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, status := range statuses {
		group.Go(func() error {
			outcomes[i] = s.copyNode(source, status)
			return s.ctx.Err()
		})
	}
	return outcomes, group.Wait()
}

func (s session) copyNode(source inspector.Source, status inspector.Status) inspector.Outcome {
	record, err := source.Record(s.ctx, status)
	if errors.Is(err, inspector.ErrUnderWay) {
		return inspector.Outcome{UUID: status.UUID, Result: inspector.Skipped, Reason: err.Error()}
	}
	if err != nil {
		return inspector.Outcome{UUID: status.UUID, Result: inspector.Failed, Reason: err.Error()}
	}
	outcome, err := s.api.ImportInspectorRecord(s.ctx, record)
	if err != nil {
		return inspector.Outcome{UUID: status.UUID, Result: inspector.Failed, Reason: err.Error()}
	}
	return outcome
}

func (s session) printCopied(what string, outcomes []inspector.Outcome) {
	counts := map[inspector.Result]int{}
	for _, outcome := range outcomes {
		counts[outcome.Result]++
		if outcome.Reason != "" {
			s.line("%s %s %s: %s", what, outcome.UUID, outcome.Result, outcome.Reason)
		}
	}
	s.line("%ss: %d copied, %d unchanged, %d skipped, %d failed", what,
		counts[inspector.Copied], counts[inspector.Unchanged], counts[inspector.Skipped], counts[inspector.Failed])
}
