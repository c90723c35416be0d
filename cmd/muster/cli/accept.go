package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os/user"
	"slices"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/inspection/report"
	"muster/internal/inspection/verdicts"
	"muster/internal/node/finding"
)

func acceptCommand() *cobra.Command {
	var req verdicts.Accept
	var withdraw bool
	cmd := clientCommand(&cobra.Command{
		Use:   "accept NODE... --reason TEXT",
		Short: "Accept nodes' findings, so that they no longer count for the verdict",
		Example: "  muster accept r1-07 --reason 'larger disk, agreed with the vendor'\n" +
			"  muster accept --where rack=R3 --finding old_firmware --reason 'we flash these ourselves'\n  muster accept r1-07 --withdraw",
	}, func(s session, args []string) error {
		verb := "accept the findings of"
		decide := func(ident string) (verdicts.Decided, error) { return s.api.Accept(s.ctx, ident, req) }
		switch {
		case withdraw:
			verb = "withdraw the acceptances of"
			decide = func(ident string) (verdicts.Decided, error) {
				return s.api.Withdraw(s.ctx, ident, client.WithdrawRequest{Findings: req.Findings})
			}
		case req.Reason == "":
			return errors.New("say why with --reason TEXT")
		}
		if account, err := user.Current(); err == nil {
			req.By = account.Username
		}
		idents, err := s.nodesWithFindings(args, verb, req.Findings)
		if len(idents) == 0 {
			return err
		}
		return s.decideOn(idents, withdraw, decide)
	})
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why; it is kept with your name")
	cmd.Flags().StringSliceVar((*[]string)(&req.Findings), "finding", nil, "only the findings with this `ID`, kind or check; repeatable")
	cmd.Flags().BoolVar(&withdraw, "withdraw", false, "make accepted findings count again")
	return withGuard(withWhere(cmd))
}

// nodesWithFindings returns the nodes to decide on. A selection leaves out those that have none of the chosen findings.
func (s session) nodesWithFindings(args []string, verb string, choice finding.Choice) ([]string, error) {
	p, err := s.mustPick(args)
	if err != nil {
		return nil, err
	}
	made, err := s.api.FleetReport(s.ctx, report.Request{Request: p.Request})
	if err != nil {
		return nil, err
	}
	shown := newPreview(verb)
	for _, n := range made.Nodes {
		isChosen := func(f report.Finding) bool { return choice.Picks(f.Finding) }
		if !p.bySelection || slices.ContainsFunc(n.Findings, isChosen) {
			shown.add(n.Label(), "")
		}
	}
	if shown.Count == 0 {
		return nil, fmt.Errorf("no node of the selection has such findings: %s", p.Request)
	}
	goOn, err := s.confirm(shown, p.bySelection)
	if !goOn {
		return nil, err
	}
	return shown.Nodes, nil
}

func (s session) decideOn(idents []string, withdraw bool, decide func(ident string) (verdicts.Decided, error)) error {
	results := make([]verdicts.Decided, len(idents))
	errs := inParallel(len(idents), func(i int) (err error) {
		results[i], err = decide(idents[i])
		if err != nil {
			return fmt.Errorf("%s: %w", idents[i], err)
		}
		return nil
	})
	results = slices.DeleteFunc(results, func(d verdicts.Decided) bool { return d.UUID == "" })
	done := "accepted"
	if withdraw {
		done = "withdrawn"
	}
	printErr := s.print(results, func() error {
		for _, d := range results {
			s.line("%s: %d %s; its verdict is %s", cmp.Or(d.Name, d.UUID), len(d.Findings), done, d.Verdict)
			for _, f := range d.Findings {
				s.line("  %s  %s %s", f.ID, f.Part, f.Summary)
			}
		}
		return nil
	})
	return errors.Join(append(errs, printErr)...)
}
