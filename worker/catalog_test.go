package worker_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/sdk/workflow"

	"muster/activities"
	"muster/activities/call"
	"muster/internal/network"
	"muster/internal/registry/builtin"
	"muster/worker"
)

// Temporal matches a call with its activity by name, so only this test can see that the two agree.
func TestEachActivityHasATypedCallWithTheSameArgumentsAndResults(t *testing.T) {
	calls := map[string]any{
		activities.Begin: call.Begin, activities.Check: call.Check, activities.TimeOutTests: call.TimeOutTests, activities.Decide: call.Decide,
		activities.TimeOut: call.TimeOut, activities.CheckClear: call.CheckClear, activities.TakeTurn: call.TakeTurn,
		activities.MarkWaiting: call.MarkWaiting, activities.Warn: call.Warn, activities.Finish: call.Finish,
		activities.Boot: call.Boot, activities.PowerOff: call.PowerOff, activities.ReadBMC: call.ReadBMC,
		activities.EjectMedia: call.EjectMedia,
		activities.Enroll:     call.Enroll, activities.TryProcess: call.TryProcess, activities.Process: call.Process,
		activities.OpenFilter: call.OpenFilter, activities.CloseFilter: call.CloseFilter,
		activities.Operate: call.Operate, activities.EndOperation: call.EndOperation,
		activities.BeginNetwork: call.BeginNetwork, activities.AdvanceNetwork: call.AdvanceNetwork,
		activities.UndoNetwork: call.UndoNetwork, activities.EndNetwork: call.EndNetwork,
		activities.AdvanceBatch: call.AdvanceBatch, activities.AbortBatch: call.AbortBatch, activities.StartScheduled: call.StartScheduled,
	}
	catalog := worker.Inspections(&activities.Runs{}, &activities.Power{}, &activities.Reports{}).
		With(worker.Upkeep(&activities.Upkeep{}, 0)).
		With(worker.OutOfBand(&activities.OutOfBand{})).
		With(worker.Batches(&activities.Batches{})).
		With(worker.Filter(&activities.Filter{})).
		With(worker.Operations(&builtin.Registry{})).
		With(worker.Networks(&network.Service{}, 0))
	for name := range catalog.Schedules {
		calls[name] = func(ctx workflow.Context) (int, error) { return call.Scheduled(ctx, name) }
	}
	for name := range catalog.Activities {
		if call.Summary(name) == "" {
			t.Errorf("%s has no summary for the Temporal UI", name)
		}
	}
	if diff := cmp.Diff(signatures(catalog.Activities), signatures(calls)); diff != "" {
		t.Errorf("(-activities +calls):\n%s", diff)
	}
}

// signatures leaves out each function's context, whose type differs between the two sides.
func signatures(functions map[string]any) map[string]string {
	all := map[string]string{}
	for name, function := range functions {
		kind := reflect.TypeOf(function)
		all[name] = fmt.Sprint(slices.Collect(kind.Ins())[1:], slices.Collect(kind.Outs()))
	}
	return all
}
