package activities

import (
	"context"
	"errors"

	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// Nodes is the registry as processing sees it.
type Nodes interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
	Enroll(ctx context.Context, n node.Node) error
	// Apply brings n and its ports in line with a run's plan, and may be repeated. A port
	// that the registry refuses is a warning; a change to the node that it refuses is
	// fault.Invalid or fault.Conflict.
	Apply(ctx context.Context, runID string, n node.Node, p plan.Plan) (warnings []string, err error)
}

// Processor turns a run's report into its result. It changes nothing.
type Processor interface {
	Process(ctx context.Context, run store.Run, machine plan.Machine) (result store.Result, warnings []string, err error)
}

// Reports are the steps that act on a stored report.
type Reports struct {
	Store     *store.Store
	Nodes     Nodes
	Processor Processor
	Config    config.Config
}

// Enroll adds the node of a discovered machine.
func (a *Reports) Enroll(ctx context.Context, req inspection.Request) error {
	run, err := a.Store.Run(ctx, req.Run)
	if err != nil || run.State != store.Enrolling {
		return err
	}
	body, err := a.Store.ReportBody(ctx, run.ReportID)
	if err != nil {
		return err
	}
	report, err := inventory.Parse(body)
	if err != nil {
		return err
	}
	n := inspection.DiscoveredNode(run.NodeUUID, a.Config.AutoDiscovery.Driver, report)
	if err := a.Nodes.Enroll(ctx, n); err != nil {
		return err
	}
	return a.Store.MarkEnrolled(ctx, run.ID, store.Event{Step: "enroll", Message: "enrolled as a new node with the driver " + n.Driver})
}

// Process runs the hooks and policies, stores their plan, and applies it to the node and
// its ports. A retry replays the stored plan. A node that fails is a final error.
func (a *Reports) Process(ctx context.Context, req inspection.Request) error {
	run, err := a.Store.Run(ctx, req.Run)
	if err != nil || !run.Open() {
		return err
	}
	n, err := a.Nodes.Node(ctx, run.NodeUUID)
	if err != nil {
		return err
	}
	if err := inspection.MayProcess(n, run, a.Config.Inspection.PermitActive); err != nil && !run.Applied {
		return err
	}
	result, err := a.Store.Result(ctx, run.ID)
	if errors.Is(err, fault.NotFound) {
		result, err = a.judge(ctx, run, n)
	}
	if err == nil && result.PluginData != nil && !run.Applied {
		err = a.apply(ctx, run, n, result)
	}
	if err == nil && result.Failure != "" {
		err = fault.Invalid.Errorf("%s", result.Failure)
	}
	return err
}

func (a *Reports) judge(ctx context.Context, run store.Run, n node.Node) (store.Result, error) {
	ports, err := a.Nodes.Ports(ctx, n.UUID)
	if err != nil {
		return store.Result{}, err
	}
	result, warnings, err := a.Processor.Process(ctx, run, plan.Machine{Node: n, Ports: ports})
	if err != nil {
		return result, err
	}
	events := warningEvents("process", warnings)
	if result.Revision != "" {
		events = append(events, store.Event{Step: "process", Message: "hooks run; judged by policy revision " + result.Revision})
	}
	if saved, err := a.Store.SaveResult(ctx, run.ID, result, events); saved || err != nil {
		return result, err
	}
	return a.Store.Result(ctx, run.ID) // another attempt was faster
}

func (a *Reports) apply(ctx context.Context, run store.Run, n node.Node, result store.Result) error {
	warnings, err := a.Nodes.Apply(ctx, run.ID, n, result.Plan)
	if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.Conflict {
		// What the policies asked for is refused whole, but what the hooks found is kept.
		if _, err := a.Nodes.Apply(ctx, run.ID, n, result.Plan.WithoutPolicies()); err != nil {
			return err
		}
		return kind.Errorf("the registry refused what the policies asked for: %w", err)
	}
	if err != nil {
		return err
	}
	events := append(warningEvents("apply", warnings), store.Event{Step: "apply", Message: result.Plan.Summary()})
	return a.Store.MarkApplied(ctx, run.ID, result.Failure == "", events)
}

func warningEvents(step string, warnings []string) []store.Event {
	events := make([]store.Event, len(warnings))
	for i, warning := range warnings {
		events[i] = store.Event{Level: store.Warning, Step: step, Message: warning}
	}
	return events
}
