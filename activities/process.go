package activities

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/processing/reportmemory"
	"muster/internal/run"
	"muster/internal/store"
)

// Nodes is the registry as processing sees it. Package registry has each method's contract.
type Nodes interface {
	NodeSource
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
	Enroll(ctx context.Context, n node.Node) error
	Apply(ctx context.Context, runID string, n node.Node, p plan.Plan) (warnings []string, err error)
}

// ReportStore holds the runs with their reports and results.
type ReportStore interface {
	Run(ctx context.Context, id string) (run.Run, error)
	reportmemory.Store
	MarkEnrolled(ctx context.Context, id string, event run.Event) error
	Result(ctx context.Context, runID string) (store.Result, error)
	SaveResult(ctx context.Context, runID string, result store.Result, events []run.Event) (saved bool, err error)
	DropEffects(ctx context.Context, runID string) error
	MarkApplied(ctx context.Context, runID string, accepted bool, events []run.Event) error
}

// Processor turns a run's report into its result. It changes nothing.
type Processor interface {
	Process(ctx context.Context, r run.Run, machine plan.Machine) (result store.Result, warnings []string, err error)
}

// Reports are the activities that act on a stored report.
type Reports struct {
	Store     ReportStore
	Nodes     Nodes
	Processor Processor
	Config    config.Config

	tries atomic.Int64 // calls of TryProcess that are under way
}

// Enroll adds the node of a discovered machine.
func (a *Reports) Enroll(ctx context.Context, req run.Request) error {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return err
	}
	if r.State != run.Enrolling {
		return nil // An earlier attempt has done it.
	}
	n, err := a.discoveredNode(ctx, r)
	if err != nil {
		return err
	}
	checkEnrolling := func(ctx context.Context) error {
		current, err := a.Store.Run(ctx, r.ID)
		if err == nil && current.State != run.Enrolling {
			return errNotDue
		}
		return err
	}
	err = fence.Guard(ctx, checkEnrolling, func(ctx context.Context) error { return a.Nodes.Enroll(ctx, n) })
	if errors.Is(err, errNotDue) {
		return nil
	}
	if err != nil {
		return err
	}
	return a.Store.MarkEnrolled(ctx, r.ID, run.Event{Step: "enroll", Message: "enrolled as a new node with the driver " + n.Driver})
}

func (a *Reports) discoveredNode(ctx context.Context, r run.Run) (node.Node, error) {
	release, err := reportmemory.Processing.ReserveReports(ctx, a.Store, r)
	if err != nil {
		return node.Node{}, err
	}
	defer release()
	body, err := a.Store.ReportBody(ctx, r.ReportID)
	if err != nil {
		return node.Node{}, err
	}
	report, err := inventory.Parse(body)
	if err != nil {
		return node.Node{}, err
	}
	return inspection.DiscoveredNode(r.NodeUUID, a.Config.AutoDiscovery.Driver, report), nil
}

// Process runs the hooks and policies, stores their plan, and applies it to the node and
// its ports. A retry replays the stored plan. A node that fails is a final error.
func (a *Reports) Process(ctx context.Context, req run.Request) error {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return err
	}
	return a.process(ctx, r)
}

func (a *Reports) process(ctx context.Context, r run.Run) error {
	if !r.Open() {
		return nil
	}
	reading := &nodeReading{source: a.Nodes, uuid: r.NodeUUID}
	if err := reading.refresh(ctx); err != nil {
		return err
	}
	n := reading.node
	if !r.Applied {
		if err := n.CheckProcessable(r, a.Config.Inspection.PermitActive); err != nil {
			return err
		}
	}
	result, err := a.Store.Result(ctx, r.ID)
	if errors.Is(err, fault.NotFound) {
		result, err = a.makeResult(ctx, r, n)
	}
	if err != nil {
		return err
	}
	clear(result.PluginData) // It is stored, and must not stay in memory while the registry answers.
	if result.HooksPassed() && !r.Applied {
		if err := a.apply(ctx, r, reading, result); err != nil {
			return err
		}
	}
	if result.Failure != "" {
		return fault.Invalid.Errorf("%s", result.Failure)
	}
	return nil
}

func (a *Reports) makeResult(ctx context.Context, r run.Run, n node.Node) (store.Result, error) {
	ports, err := a.Nodes.Ports(ctx, n.UUID)
	if err != nil {
		return store.Result{}, err
	}
	release, err := reportmemory.Processing.ReserveRun(ctx, a.Store, r)
	if err != nil {
		return store.Result{}, err
	}
	defer release()
	result, warnings, err := a.Processor.Process(ctx, r, plan.Machine{Node: n, Ports: ports})
	if err != nil {
		return result, err
	}
	events := warningEvents("process", warnings)
	if result.Revision != "" {
		events = append(events, run.Event{Step: "process", Message: "hooks run; judged by policy revision " + result.Revision})
	}
	if result.Health != nil && len(result.Health.Findings) > 0 {
		worst := result.Health.Findings[0]
		message := fmt.Sprintf("%s %s; `muster show` lists all its findings", worst.Part, worst.Summary)
		events = append(events, run.Event{Level: run.Warning, Step: run.StepHealth, Message: message})
	}
	saved, err := a.Store.SaveResult(ctx, r.ID, result, events)
	if err != nil {
		return result, err
	}
	if !saved {
		return a.Store.Result(ctx, r.ID) // Another attempt saved its result first, and that one counts.
	}
	return result, nil
}

// apply writes a result's plan to the node, which reading holds as it was when the attempt began.
func (a *Reports) apply(ctx context.Context, r run.Run, reading *nodeReading, result store.Result) error {
	if reading.node.IsOnlyObservedBy(r) {
		// The node may have gone into service since an earlier attempt made the plan.
		result.Plan = result.Plan.WithoutPortsAndProperties()
	}
	wasInspectable := reading.node.ProvisionState.Inspectable()
	check := func(ctx context.Context) error {
		if err := reading.refresh(ctx); err != nil {
			return err
		}
		if n := reading.node; wasInspectable && !n.ProvisionState.Inspectable() {
			// The next attempt decides whether the report may still change it.
			return fault.Locked.Errorf("node %s became %q during processing", n.Label(), n.ProvisionState)
		}
		return nil
	}
	applyPlan := func(p plan.Plan) (warnings []string, err error) {
		err = fence.Guard(ctx, check, func(ctx context.Context) error {
			warnings, err = a.Nodes.Apply(ctx, r.ID, reading.node, p)
			return err
		})
		return warnings, err
	}
	warnings, err := applyPlan(result.Plan)
	if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.Conflict || kind == fault.Denied {
		// What the policies asked for is refused whole, but what the hooks found is kept.
		if _, err := applyPlan(result.Plan.WithoutPolicies()); err != nil {
			return err
		}
		if err := a.Store.DropEffects(ctx, r.ID); err != nil {
			return err
		}
		return kind.Errorf("the registry refused what the policies asked for: %w", err)
	}
	if err != nil {
		return err
	}
	events := append(warningEvents("apply", warnings), run.Event{Step: "apply", Message: result.Plan.Summary()})
	return a.Store.MarkApplied(ctx, r.ID, result.Failure == "", events)
}

func warningEvents(step string, warnings []string) []run.Event {
	events := make([]run.Event, len(warnings))
	for i, warning := range warnings {
		events[i] = run.Event{Level: run.Warning, Step: step, Message: warning}
	}
	return events
}
