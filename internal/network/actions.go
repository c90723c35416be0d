// Package network puts the built-in registry's nodes on Neutron's networks and takes them off.
//
// An "attachment" is a row that says which network a node should be on. It is "held" until
// it is "released", and "cleared" once Neutron has none of its ports left. A "change" holds
// or releases one, and its workflow then calls Advance until Neutron agrees. An event from
// Neutron only makes the workflow ask sooner.
package network

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// The networks that a node can be on, one at a time.
const (
	Inspection   = "inspection"
	Provisioning = "provisioning"
	Cleaning     = "cleaning"
	Tenant       = "tenant"
)

// The events that Neutron sends.
const (
	bindPort   = "network.bind_port"
	unbindPort = "network.unbind_port"
	deletePort = "network.delete_port"
)

// goal is when an action is done.
type goal int

const (
	oneActive goal = iota // one of the node's Neutron ports is ACTIVE
	allActive
	allGone // deleted, or down
)

// Action is one way to change a node's network.
type Action struct {
	Name    string
	Network string
	event   string // that it waits for
	goal    goal
}

// The actions that Muster also takes unasked.
const (
	AddInspection     = run.AddInspectionNetwork
	RemoveInspection  = run.RemoveInspectionNetwork
	unconfigureTenant = "unconfigure_tenant_networks"
)

// Actions lists them all.
var Actions = []Action{
	{Name: AddInspection, Network: Inspection, event: bindPort, goal: oneActive},
	{Name: RemoveInspection, Network: Inspection, event: deletePort, goal: allGone},
	{Name: "add_provisioning_network", Network: Provisioning, event: bindPort, goal: oneActive},
	{Name: "remove_provisioning_network", Network: Provisioning, event: deletePort, goal: allGone},
	{Name: "add_cleaning_network", Network: Cleaning, event: bindPort, goal: oneActive},
	{Name: "remove_cleaning_network", Network: Cleaning, event: deletePort, goal: allGone},
	{Name: "configure_tenant_networks", Network: Tenant, event: bindPort, goal: allActive},
	{Name: unconfigureTenant, Network: Tenant, event: unbindPort, goal: allGone},
}

// Attaches reports whether the action puts a node on its network, rather than taking it off.
func (a Action) Attaches() bool { return a.goal != allGone }

func findAction(name string) (Action, error) {
	var names []string
	for _, action := range Actions {
		if action.Name == name {
			return action, nil
		}
		names = append(names, action.Name)
	}
	return Action{}, fault.Invalid.Errorf("%.64q is no action; use one of %s", name, strings.Join(names, ", "))
}

func removalOf(network string) Action {
	return Actions[slices.IndexFunc(Actions, func(a Action) bool { return a.Network == network && !a.Attaches() })]
}

// Store holds the attachments and the changes. Changes to several rows go through Atomically.
type Store interface {
	Atomically(ctx context.Context, work func(tx *store.Store) error) error
	Node(ctx context.Context, ident string) (node.Node, error)
	PortsOf(ctx context.Context, nodeUUID string) ([]node.Port, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)

	NetworkChange(ctx context.Context, id string) (store.NetworkChange, error)
	NetworkChanges(ctx context.Context, nodeUUID string) ([]store.NetworkChange, error)

	Attachments(ctx context.Context, nodeUUID string) ([]store.Attachment, error)
	ReleaseAttachment(ctx context.Context, id string) error
	ReleaseOrphans(ctx context.Context) error
	Leftovers(ctx context.Context, before run.Time) ([]store.Attachment, error)
	ForgetAttachment(ctx context.Context, id string) error
}

// Service changes and shows the networks of nodes.
type Service struct {
	Store   Store
	Neutron Neutron // nil without neutron.url
	Outbox  interface {
		SendOperation(nodeUUID string)
		// TrySignal signals a workflow if that is possible at once.
		TrySignal(workflowID, signal string)
	}
	Config config.Neutron
	Log    *slog.Logger
}

var errNoNeutron = fault.Invalid.Errorf("setting neutron.url is missing")

// operation is the input of a change's workflow.
func operation(c store.NetworkChange) run.Operation {
	return run.Operation{ID: c.ID, NodeUUID: c.NodeUUID, Workflow: run.NetworkWorkflow, Argument: c.Action}
}

func workflowID(c store.NetworkChange) string { return operation(c).WorkflowID() }
