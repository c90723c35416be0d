package activities_test

import (
	"context"
	"encoding/json"
	"testing"

	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

func TestS01AStaleAttemptDoesNotSwitchOffWhatAnotherIsBooting(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(run.Run{ManageBoot: true})
	var fenced error
	f.power.Machines = stallingRegistry{spyRegistry: f.registry, wake: func(ctx context.Context) error {
		_, err := f.store.MarkBooted(ctx, req.Run)
		must(t, err)
		fenced = fence.Check(ctx)
		return fenced
	}}
	_, err := f.power.Boot(t.Context(), req)
	wantError(t, fenced, fault.Locked, "another attempt")
	wantError(t, err, fault.Locked, "another attempt")
}

// stallingRegistry lets a test act in the middle of PrepareBoot.
type stallingRegistry struct {
	*spyRegistry
	wake func(context.Context) error
}

func (r stallingRegistry) PrepareBoot(ctx context.Context, _ node.Node) error { return r.wake(ctx) }

func TestS12ARefusedPlanOwnsNothing(t *testing.T) {
	f := newFixture(t, nil)
	_, err := f.registry.CreateNode(t.Context(), node.Node{Name: "taken", Driver: "fake-hardware"})
	must(t, err)
	f.processor.result = store.Result{
		PluginData: jsondoc.Object{},
		Plan:       plan.Plan{Node: []plan.Change{{Path: "/name", Value: "taken"}}},
		Effects:    json.RawMessage(`[{"kind": "trait", "key": "CUSTOM_A"}]`),
	}
	req := f.addRun(run.Run{State: run.Processing, Outcome: run.Reported})
	wantError(t, f.reports.Process(t.Context(), req), fault.Conflict, "refused")
	owned, err := f.store.OwnedEffects(t.Context(), f.nodeUUID)
	must(t, err)
	equal(t, "effects", owned, []json.RawMessage{json.RawMessage("null")})
}
