package verdicts

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"muster/internal/node/audit"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

const (
	maxReason = 500
	maxName   = 100
)

// Accept asks to accept a node's findings.
type Accept struct {
	Reason string `json:"reason"`
	// Findings has IDs, kinds or checks. Without any, it is all that the node has now.
	Findings finding.Choice `json:"findings,omitempty"`
	// By is the name to record where the service has no logins.
	By string `json:"by,omitempty"`
}

// Decided is what came of accepting findings, or of withdrawing that.
type Decided struct {
	UUID    string          `json:"uuid"`
	Name    string          `json:"name"`
	Verdict summary.Verdict `json:"verdict"` // afterwards
	// Findings are those that changed.
	Findings []finding.Finding `json:"findings"`
}

// Accept keeps findings from counting for a node's verdict, until what is found changes.
func (s *Service) Accept(ctx context.Context, ident string, req Accept) (Decided, error) {
	reason := strings.TrimSpace(req.Reason)
	switch {
	case reason == "":
		return Decided{}, fault.Invalid.Errorf("give a reason for accepting the findings")
	case utf8.RuneCountInString(reason) > maxReason || utf8.RuneCountInString(req.By) > maxName:
		return Decided{}, fault.Invalid.Errorf("the reason may have %d characters, and the name %d", maxReason, maxName)
	}
	acceptance := finding.Acceptance{By: signer(ctx, req.By), Reason: reason, At: run.Now().Time()}
	return s.decide(ctx, ident, fmt.Sprintf("accepted (%s)", audit.Text(reason)), func(r finding.Record) (finding.Record, []finding.Finding, error) {
		return r.Accept(req.Findings, acceptance)
	})
}

// signer is the caller's login. Only without one does the name that they give count, and it is marked as unchecked.
func signer(ctx context.Context, claimed string) string {
	origin, _ := audit.OriginOf(ctx)
	claimed = strings.TrimSpace(claimed)
	switch {
	case origin.User != "" && origin.Actor != audit.Anonymous:
		return origin.User
	case claimed != "":
		return claimed + " (not logged in)"
	}
	return audit.Anonymous.User
}

// Withdraw makes accepted findings count again.
func (s *Service) Withdraw(ctx context.Context, ident string, choice finding.Choice) (Decided, error) {
	return s.decide(ctx, ident, "acceptance withdrawn", func(r finding.Record) (finding.Record, []finding.Finding, error) {
		return r.Withdraw(choice)
	})
}

func (s *Service) decide(ctx context.Context, ident, verb string, decision store.Decision) (Decided, error) {
	n, err := s.Node(ctx, ident)
	if err != nil {
		return Decided{}, err
	}
	if n.State == "" {
		return Decided{}, fault.Conflict.Errorf("node %s has never been inspected, so it has no findings", n.Label())
	}
	judged, changed, err := s.Store.DecideOnFindings(ctx, run.NoticeNode{UUID: n.UUID, Name: n.Name}, verb, decision)
	return Decided{UUID: n.UUID, Name: n.Name, Verdict: judged.Record.Verdict(), Findings: changed}, err
}
