package inspection

import (
	"context"

	"muster/internal/platform/fault"
	"muster/internal/store"
)

// Reapply runs the hooks and policies again on a node's last report, or on body if that
// is a non-empty JSON object. It never touches power.
func (s *Service) Reapply(ctx context.Context, ident string, body []byte) (store.Run, error) {
	n, err := s.Registry.Node(ctx, ident)
	if err != nil {
		return store.Run{}, err
	}
	if _, err := s.Store.LatestRun(ctx, n.UUID); err != nil {
		return store.Run{}, err
	}
	given, err := givenReport(body)
	if err != nil {
		return store.Run{}, err
	}
	event := store.Event{Step: "start", Message: "processing the stored report again"}
	if given != nil {
		event.Message = "processing a report that the operator supplied"
	}
	return s.addReported(ctx, newRun(n, store.Reapply, store.Reapplying), nil, event, func(tx *store.Store, run *store.Run) error {
		if given != nil {
			return tx.AddReport(ctx, run, *given)
		}
		last, err := tx.LastReported(ctx, n.UUID)
		run.Outcome, run.ReportID, run.ReportDigest, run.ReportedAt = store.Reported, last.ReportID, last.ReportDigest, last.ReportedAt
		return err
	})
}

func givenReport(body []byte) (*store.Report, error) {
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
