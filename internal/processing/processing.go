// Package processing turns a stored report into a plan: report + node → hooks → policies → plan.
// It reads the database and changes nothing.
package processing

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"golang.org/x/sync/semaphore"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/hooks"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
)

// Judge applies the policies in force.
type Judge interface {
	Judge(ctx context.Context, in policies.Input) (policies.Verdict, error)
}

// A decoded report takes many times its size, so only so many bytes are processed at once.
const (
	budget      = 24 << 20
	leastWeight = budget / 8
)

// Processor processes reports, a bounded number at a time.
type Processor struct {
	store  *store.Store
	hooks  *hooks.Pipeline
	judge  Judge
	memory *semaphore.Weighted
}

// New returns a Processor.
func New(db *store.Store, pipeline *hooks.Pipeline, judge Judge) *Processor {
	return &Processor{store: db, hooks: pipeline, judge: judge, memory: semaphore.NewWeighted(budget)}
}

// Process works out what a run's report means for its machine. A node that the hooks
// or policies fail is a result; an error means that the work could not be done.
func (p *Processor) Process(ctx context.Context, r run.Run, machine plan.Machine) (store.Result, []string, error) {
	size, err := p.store.ReportSize(ctx, r.ReportID)
	if err != nil {
		return store.Result{}, nil, err
	}
	weight := min(max(size, leastWeight), budget)
	if err := p.memory.Acquire(ctx, weight); err != nil {
		return store.Result{}, nil, err
	}
	defer p.memory.Release(weight)

	past, err := p.load(ctx, r)
	if err != nil {
		return store.Result{}, nil, err
	}
	return p.evaluate(ctx, r, machine, past)
}

// record is what the database knows for one run.
type record struct {
	report   *inventory.Report
	previous *inventory.Report // nil on a first inspection
	owned    []policies.Effect
}

func (p *Processor) load(ctx context.Context, current run.Run) (r record, err error) {
	if r.report, r.previous, err = Reports(ctx, p.store, current); err != nil {
		return r, err
	}
	applied, err := p.store.LastApplied(ctx, current.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	return r, p.store.Effects(ctx, applied.ID, &r.owned)
}

// Reports returns a run's report, and the last accepted one before it or nil.
func Reports(ctx context.Context, db *store.Store, r run.Run) (report, previous *inventory.Report, err error) {
	if report, err = reportOf(ctx, db, r); err != nil {
		return nil, nil, err
	}
	accepted, err := db.LastAccepted(ctx, r.NodeUUID, r.ReportedAt)
	if err == nil {
		previous, err = reportOf(ctx, db, accepted)
	}
	if errors.Is(err, fault.NotFound) {
		return report, nil, nil
	}
	return report, previous, err
}

func reportOf(ctx context.Context, db *store.Store, r run.Run) (*inventory.Report, error) {
	body, err := db.ReportBody(ctx, r.ReportID)
	if err != nil {
		return nil, err
	}
	return inventory.Parse(body)
}

func (p *Processor) evaluate(ctx context.Context, current run.Run, machine plan.Machine, r record) (store.Result, []string, error) {
	forHooks := hooks.Input{
		Report: r.report, Node: machine.Node, Ports: machine.Ports,
		InService: !machine.Node.ProvisionState.Inspectable(), AutoDiscovered: current.Kind == run.Discovery,
	}
	if r.previous != nil {
		forHooks.Previous = &r.previous.Inventory
	}
	hooked, failure := p.hooks.Run(forHooks)
	if failure != nil {
		return store.Result{Failure: failure.Error()}, hooked.Warnings, nil //nolint:nilerr // a failed node is a result
	}
	forPolicies := policies.Input{
		Node: hooked.Node, Ports: hooked.Ports, PluginData: hooked.PluginData, Owned: r.owned,
		Legacy: func() jsondoc.Object { return r.report.Legacy(hooked.PluginData) },
	}
	forPolicies.SetReports(r.report, r.previous)
	verdict, err := p.judge.Judge(ctx, forPolicies)
	if err != nil {
		return store.Result{}, nil, err
	}
	result := store.Result{
		Revision: verdict.Revision, Failure: strings.Join(verdict.Failures, "; "), PluginData: hooked.PluginData,
		Facts: fleet.FactsOf(r.report),
		Plan:  plan.Make(machine, plan.Machine{Node: hooked.Node, Ports: hooked.Ports}, verdict.Node),
	}
	result.Plan.KeepInterfaces = verdict.KeepInterfaces
	var effectsErr, traceErr error
	result.Effects, effectsErr = json.Marshal(verdict.Owned)
	result.Trace, traceErr = json.Marshal(verdict.Trace)
	return result, append(hooked.Warnings, verdict.Warnings...), errors.Join(effectsErr, traceErr)
}
