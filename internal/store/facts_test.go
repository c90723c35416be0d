package store_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/hardware/fleet"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestFactsAreThoseOfTheNewestProcessedRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, id := t.Context(), uuid.NewString()
		check := func(_ any, err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		expect := func(want ...fleet.Server) {
			t.Helper()
			got, err := s.Servers(ctx, run.BestSource)
			if diff := cmp.Diff(append([]fleet.Server{}, want...), got); diff != "" || err != nil {
				t.Errorf("%v\n%s", err, diff)
			}
		}
		runs := []run.Run{{}}
		for i, name := range []string{"first", "second", "in-ironic"} {
			r := run.Run{ID: name, NodeUUID: id, NodeName: name, StartedAt: run.Time(i + 1), FinishedAt: run.Time(i + 1)}
			check(s.AddRun(ctx, r, runs[i], nil))
			runs = append(runs, r)
		}
		check(s.SaveResult(ctx, "second", store.Result{PluginData: jsondoc.Object{}, Facts: fleet.Facts{Model: "new"}}, nil))
		check(s.SaveResult(ctx, "first", store.Result{PluginData: jsondoc.Object{}, Facts: fleet.Facts{Model: "late"}}, nil))
		check(s.SaveResult(ctx, "in-ironic", store.Result{Failure: "a hook failed"}, nil))
		check(s.Prune(ctx, run.Now(), 1))
		expect(fleet.Server{UUID: id, Label: "in-ironic", Facts: fleet.Facts{Model: "new"}})

		check(s.AddNode(ctx, node.Node{UUID: id, Name: "built-in"}))
		expect(fleet.Server{UUID: id, Label: "built-in", Facts: fleet.Facts{Model: "new"}})

		check(nil, s.DeleteNode(ctx, id))
		expect()
	})
}
