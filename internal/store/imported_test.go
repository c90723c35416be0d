package store_test

import (
	"errors"
	"slices"
	"testing"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestImportRunKeepsTheNewest(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		add := func(id string, started run.Time) (bool, error) {
			return s.ImportRun(t.Context(), store.Imported{
				Run:    run.Run{ID: id, NodeUUID: "n", Kind: run.Discovery, State: run.Finished, StartedAt: started, FinishedAt: started + 1, Accepted: true},
				Report: &run.Report{Body: []byte("{}")}, Result: &store.Result{PluginData: jsondoc.Object{}}, Document: []byte(id),
			})
		}
		for _, step := range []struct {
			id      string
			started run.Time
			added   bool
			err     error
		}{{"a", 10, true, nil}, {"a", 10, false, nil}, {"b", 20, true, nil}, {"a", 10, false, nil}, {"c", 15, false, fault.Conflict}} {
			if added, err := add(step.id, step.started); added != step.added || !errors.Is(err, step.err) {
				t.Fatalf("%+v: got %v, %v", step, added, err)
			}
		}
		r, runErr := s.LastProcessed(t.Context(), "n", run.BestSource)
		document, dataErr := s.ImportedData(t.Context(), r.ID)
		discovered, err := s.DiscoveredAmong(t.Context(), []string{"other", "n"})
		if err := errors.Join(runErr, dataErr, err); err != nil || string(document) != "b" || !r.CurrentData || !slices.Equal(discovered, []string{"n"}) {
			t.Errorf("run %+v with data %q; discovered %v (%v)", r, document, discovered, err)
		}
	})
}

func TestAPendingStartEndsByItsOwnStartOrByAge(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		expect := func(err error, node string, since, want run.Time) {
			t.Helper()
			if at, readErr := s.PendingStart(ctx, node, since); err != nil || readErr != nil || at != want {
				t.Fatalf("pending since %d, want %d (%v, %v)", at, want, err, readErr)
			}
		}
		expect(s.AddPendingStart(ctx, "dead", 1), "dead", 2, 0)
		expect(s.AddPendingStart(ctx, "n", 10), "n", 0, 10)
		expect(s.AddPendingStart(ctx, "n", 11), "n", 0, 11)
		expect(s.RemovePendingStart(ctx, "n", 10, 0), "n", 0, 11)
		expect(s.RemovePendingStart(ctx, "n", 11, 5), "n", 0, 0)
		expect(nil, "dead", 0, 0)
	})
}
