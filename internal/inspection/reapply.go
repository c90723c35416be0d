package inspection

import (
	"context"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Reapply runs the hooks and policies again on a node's last report from a source, or on body if that
// is a non-empty JSON object. It never touches power.
func (s *Service) Reapply(ctx context.Context, ident string, source run.Source, body []byte) (run.Run, error) {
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
	message := "processing the stored report again"
	attach := attachLast(ctx, source)
	if given != nil && source == run.FromBMC {
		return run.Run{}, fault.Invalid.Errorf("a supplied report counts as a ramdisk's; send no body with source=bmc")
	}
	if given != nil {
		message = "processing a report that the operator supplied"
		attach = attachNew(ctx, *given)
	}
	wanted, err := s.runOn(ctx, n, run.Reapply, run.Reapplying)
	if err != nil {
		return run.Run{}, err
	}
	wanted.events = []run.Event{{Step: "start", Message: message}}
	return s.addWithReport(ctx, wanted, attach)
}

func attachLast(ctx context.Context, source run.Source) attachReport {
	return func(tx *store.Store, r *run.Run) error {
		last, err := tx.LastReported(ctx, r.NodeUUID, source)
		if err != nil {
			return err
		}
		r.ShareReport(last)
		return nil
	}
}

// givenReport returns nil for an empty body or an empty object.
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
