package store_test

import (
	"errors"
	"math"
	"testing"

	"github.com/google/uuid"

	"muster/internal/hardware/fleet"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// runOfKind stores a whole run, whose facts have its ID as their model.
func runOfKind(t *testing.T, s *store.Store, nodeUUID string, kind run.Kind, accepted bool) string {
	t.Helper()
	ctx, r := t.Context(), run.New(nodeUUID, "", kind, run.Starting)
	last, err := s.LockLatestRun(ctx, nodeUUID)
	ok(t, err)
	_, err = s.AddRun(ctx, r, last, nil)
	ok(t, err)
	_, _, err = s.AcceptReport(ctx, r.ID, run.Report{Body: []byte(`{}`)})
	ok(t, err)
	_, err = s.SaveResult(ctx, r.ID, store.Result{PluginData: jsondoc.Object{}, Facts: fleet.Facts{Model: r.ID}}, nil)
	ok(t, errors.Join(err, s.MarkApplied(ctx, r.ID, accepted, nil)))
	_, _, err = s.Finish(ctx, r.ID, "")
	ok(t, err)
	return r.ID
}

func TestANodeKeepsTheNewestInventoryOfEachSource(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, node := t.Context(), uuid.NewString()
		newest := func(source run.Source, wantProcessed, wantAccepted string) {
			t.Helper()
			processed, err := s.LastProcessed(ctx, node, source)
			ok(t, err)
			accepted, err := s.LastAccepted(ctx, node, source, math.MaxInt64)
			ok(t, err)
			servers, err := s.Servers(ctx, source)
			ok(t, err)
			same(t, "processed and accepted", []string{processed.ID, accepted.ID}, []string{wantProcessed, wantAccepted})
			same(t, "servers", servers, []fleet.Server{{UUID: node, Label: node, Facts: fleet.Facts{Model: wantProcessed}, FromBMC: processed.Source() == run.FromBMC}})
		}

		first := runOfKind(t, s, node, run.OutOfBand, true)
		newest(run.BestSource, first, first)
		_, err := s.LastReported(ctx, node, run.FromRamdisk)
		same(t, "no ramdisk has reported", errors.Is(err, fault.NotFound), true)

		booted := runOfKind(t, s, node, run.Inspection, true)
		bootFailed := runOfKind(t, s, node, run.Inspection, false)
		runOfKind(t, s, node, run.OutOfBand, true)
		read := runOfKind(t, s, node, run.OutOfBand, true)
		readFailed := runOfKind(t, s, node, run.OutOfBand, false)
		pruned, err := s.Prune(ctx, run.Now(), 1)
		ok(t, err)
		same(t, "runs pruned", pruned, 2)
		newest(run.BestSource, bootFailed, booted)
		newest(run.FromRamdisk, bootFailed, booted)
		newest(run.FromBMC, readFailed, read)
	})
}
