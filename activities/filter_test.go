package activities_test

import (
	"testing"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

func TestFilterRecordsOnlyTheSyncsThatSucceed(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{})
	must(t, f.filter.Open(t.Context(), req))
	must(t, f.filter.Close(t.Context(), req))

	f.leader.err = fault.Unavailable.Errorf("not the leader")
	wantError(t, f.filter.Open(t.Context(), req), fault.Unavailable, "not the leader")

	equal(t, "syncs", f.leader.syncs, 3)
	equal(t, "timeline", f.timeline(req), []string{
		"info open-filter: the PXE filter on host-1 is open",
		"info close-filter: the PXE filter on host-1 is closed",
	})
}
