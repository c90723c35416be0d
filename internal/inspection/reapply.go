package inspection

import (
	"context"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Reapply runs the hooks and policies again on a node's last report, or on body if that
// is a non-empty JSON object. It never touches power.
func (s *Service) Reapply(ctx context.Context, ident string, body []byte) (run.Run, error) {
	n, err := s.Registry.Node(ctx, ident)
	if err != nil {
		return run.Run{}, err
	}
	if _, err := s.Store.LatestRun(ctx, n.UUID); err != nil {
		return run.Run{}, err
	}
	given, err := givenReport(body)
	if err != nil {
		return run.Run{}, err
	}
	event := run.Event{Step: "start", Message: "processing the stored report again"}
	if given != nil {
		event.Message = "processing a report that the operator supplied"
	}
	return s.addReported(ctx, newRun(n, run.Reapply, run.Reapplying), nil, event, func(tx *store.Store, r *run.Run) error {
		if given != nil {
			return tx.AddReport(ctx, r, *given)
		}
		last, err := tx.LastReported(ctx, n.UUID)
		r.Outcome, r.ReportID, r.ReportDigest, r.ReportedAt = run.Reported, last.ReportID, last.ReportDigest, last.ReportedAt
		return err
	})
}

func givenReport(body []byte) (*run.Report, error) {
	if len(body) == 0 {
		return nil, nil
	}
	report, stored, err := readReport(body, "")
	switch {
	case err != nil:
		return nil, err
	case report.RawInventory != nil:
		return &stored, nil
	case len(report.Extras) > 0:
		return nil, fault.Invalid.Errorf("the body has no inventory; send a whole report, or no body to use the stored one")
	}
	return nil, nil
}
