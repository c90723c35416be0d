// Package processing turns a stored report into a plan: report + node → hooks → policies → plan.
// It reads the database and changes nothing.
package processing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/processing/baseline"
	"muster/internal/processing/hooks"
	"muster/internal/run"
	"muster/internal/store"
	"muster/policies"
)

// Judge is one revision of the policies.
type Judge interface {
	Judge(ctx context.Context, in policies.Input) (policies.Judgement, error)
	Expectations() *acceptance.Expectations
}

// InForce returns the revision to judge a run by.
type InForce func(context.Context) (Judge, error)

// Always is the InForce of one revision.
func Always(judge Judge) InForce {
	return func(context.Context) (Judge, error) { return judge, nil }
}

// Store is what a Processor reads from the database.
type Store interface {
	baseline.Store
	HealthStore
	FindingStore
	LastProcessed(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error)
	OwnedEffects(ctx context.Context, nodeUUID string) ([]json.RawMessage, error)
}

// Processor processes reports.
type Processor struct {
	// FollowEffects is the setting ironic.follow_effects.
	FollowEffects bool

	store       Store
	hooks       *hooks.Pipeline
	inForce     InForce
	slowPercent int
}

// New returns a Processor. SlowPercent is the setting inspection.slow_percent.
func New(db Store, pipeline *hooks.Pipeline, inForce InForce, slowPercent int) *Processor {
	return &Processor{store: db, hooks: pipeline, inForce: inForce, slowPercent: slowPercent}
}

// Process works out what a run's report means for its machine, and returns that with any warnings.
// If the hooks or policies fail the node, the result says so. An error means that the work could not be done.
// The caller bounds memory, as the result is as large as the report: see reportmemory.Budget.ReserveRun.
func (p *Processor) Process(ctx context.Context, r run.Run, machine plan.Machine) (result store.Result, warnings []string, err error) {
	defer func() {
		// The same data would cause the same panic, so trying again is no use.
		if cause := recover(); cause != nil {
			result = store.Result{Failure: Crashed(r.NodeUUID, cause).Error()}
		}
	}()
	inputs, err := p.load(ctx, r)
	if err != nil {
		return store.Result{}, nil, err
	}
	return p.evaluate(ctx, r, machine, inputs)
}

// Crashed logs a recovered panic with its stack, and returns it as the error of the node whose data caused it.
func Crashed(nodeUUID string, cause any) error {
	text := secret.MaskText(fmt.Sprintf("%.200v", cause))
	slog.Error("processing crashed", "node", nodeUUID, "error", text, "stack", string(debug.Stack()))
	return fault.Invalid.Errorf("processing crashed on this node's data: %s", text)
}

// storedInputs is what processing reads from the database for one run.
type storedInputs struct {
	report   *inventory.Report
	previous *inventory.Report // nil on a first inspection
	owned    []policies.Effect // what policies set on the node in earlier runs, and may now undo
	health   healthInputs
	findings findingInputs
	// wasBooted says, of a run that read the BMC, that the node has an inventory from a ramdisk too.
	wasBooted bool
}

func (p *Processor) load(ctx context.Context, r run.Run) (storedInputs, error) {
	report, previous, err := Reports(ctx, p.store, r)
	if err != nil {
		return storedInputs{}, err
	}
	owned, err := ownedEffects(ctx, p.store, r.NodeUUID)
	if err != nil {
		return storedInputs{}, err
	}
	inputs := storedInputs{report: report, previous: previous, owned: owned}
	inputs.health, err = p.loadHealth(ctx, r, report)
	if err != nil {
		return storedInputs{}, err
	}
	inputs.findings, err = p.loadFindings(ctx, r, report)
	if err != nil {
		return storedInputs{}, err
	}
	if r.Source() == run.FromBMC {
		inputs.wasBooted, err = wasBooted(ctx, p.store, r.NodeUUID)
	}
	return inputs, err
}

// Reports returns a run's report, and the last accepted one of that source before it or nil.
func Reports(ctx context.Context, db baseline.Store, r run.Run) (report, previous *inventory.Report, err error) {
	report, err = baseline.ReportOf(ctx, db, r)
	if err != nil {
		return nil, nil, err
	}
	accepted, err := db.LastAccepted(ctx, r.NodeUUID, r.Source(), r.ReportedAt)
	if err == nil {
		previous, err = baseline.ReportOf(ctx, db, accepted)
	}
	if errors.Is(err, fault.NotFound) {
		return report, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	previous, err = baseline.Complete(ctx, db, accepted, previous)
	return report, previous, err
}

func (p *Processor) evaluate(ctx context.Context, r run.Run, machine plan.Machine, inputs storedInputs) (store.Result, []string, error) {
	hookInput := hooks.Input{
		Report:         inputs.report,
		Node:           machine.Node,
		Ports:          machine.Ports,
		InService:      !machine.Node.ProvisionState.Inspectable(),
		AutoDiscovered: r.Kind == run.Discovery,
		FromBMC:        r.Source() == run.FromBMC,
	}
	if inputs.previous != nil {
		hookInput.Previous = &inputs.previous.Inventory
	}
	hookOutput, failure := p.hooks.Run(hookInput)
	if failure != nil {
		return store.Result{Failure: failure.Error()}, hookOutput.Warnings, nil //nolint:nilerr // a failed node is a result
	}

	afterHooks := plan.Machine{Node: hookOutput.Node, Ports: hookOutput.Ports}
	if inputs.wasBooted {
		keepProperties(machine.Node, afterHooks.Node)
	}
	if r.HasFollowedReport() {
		afterHooks = machine // Ironic's own hooks have set the properties and ports.
	}

	judge, err := p.inForce(ctx)
	if err != nil {
		return store.Result{}, nil, err
	}
	asked := inputs.findings.askedOf(afterHooks.Node, judge.Expectations())
	ofHardware := finding.Groups{finding.Expectations: asked.Judge(inputs.findings.hardware)}
	policyInput := policies.Input{
		Node:           afterHooks.Node,
		Ports:          afterHooks.Ports,
		Source:         r.Source(),
		KeepProperties: machine.Node.IsOnlyObservedBy(r),
		PluginData:     hookOutput.PluginData,
		Owned:          inputs.owned,
		Health:         inputs.health.measured,
		Findings:       inputs.findings.forPolicies(merged(ofHardware, inputs.health.groupsBefore())),
		Accepted:       inputs.findings.standing.Accepted,
		Legacy:         func() jsondoc.Object { return inputs.report.Legacy(hookOutput.PluginData) },
	}
	policyInput.SetReports(inputs.report, inputs.previous)
	judgement, err := judge.Judge(ctx, policyInput)
	if err != nil {
		return store.Result{}, nil, err
	}
	if r.HasFollowedReport() && !p.FollowEffects {
		judgement = withoutEffects(judgement, machine, inputs.owned)
	}
	// A policy may have given the node the name or the trait by which a file selects it.
	if after := inputs.findings.askedOf(judgement.Node, judge.Expectations()); after.Digest() != asked.Digest() {
		asked = after
		ofHardware[finding.Expectations] = asked.Judge(inputs.findings.hardware)
	}
	ofPolicies := finding.Groups{finding.Policies(r.Source()): policyFindings(judgement.Trace)}

	changes := planOf(machine, afterHooks, judgement)
	pluginData := hookOutput.PluginData
	if judgement.PluginData != nil {
		pluginData = judgement.PluginData
	}
	effects, effectsErr := json.Marshal(judgement.Owned)
	trace, traceErr := json.Marshal(judgement.Trace)
	result := store.Result{
		Revision:   judgement.Revision,
		Failure:    strings.Join(judgement.Failures, "; "),
		PluginData: pluginData,
		Facts:      fleet.FactsOf(inputs.report),
		Health:     inputs.health.recordAfter(judgement),
		Machine:    identifier.Of(inputs.report),
		Hardware:   &inputs.findings.hardware,
		Asked:      asked.Digest(),
		Findings:   merged(ofHardware, ofPolicies, inputs.health.groupsAfter(judgement, r.Source())),
		Plan:       changes,
		Effects:    effects,
		Trace:      trace,
	}
	warnings := append(hookOutput.Warnings, judgement.Warnings...)
	return result, warnings, errors.Join(effectsErr, traceErr)
}

// planOf returns the plan that leads from a machine, through the hooks' result, to the policies'.
func planOf(before, afterHooks plan.Machine, judgement policies.Judgement) plan.Plan {
	changes := plan.Make(before, afterHooks, judgement.Node)
	if judgement.Ports != nil {
		changes.EditPorts(before, judgement.Ports)
	}
	changes.KeepInterfaces = judgement.KeepInterfaces
	return changes
}
