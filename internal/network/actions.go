// Package network puts the built-in registry's nodes on Neutron's networks and takes them off.
//
// What a node should be on is an attachment in our database. A change sets that, and its
// workflow then calls Advance until Neutron agrees. An event only makes it look sooner.
package network

import (
	"log/slog"
	"slices"
	"strings"

	"muster/internal/config"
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
	oneActive goal = iota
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
	{AddInspection, Inspection, bindPort, oneActive},
	{RemoveInspection, Inspection, deletePort, allGone},
	{"add_provisioning_network", Provisioning, bindPort, oneActive},
	{"remove_provisioning_network", Provisioning, deletePort, allGone},
	{"add_cleaning_network", Cleaning, bindPort, oneActive},
	{"remove_cleaning_network", Cleaning, deletePort, allGone},
	{"configure_tenant_networks", Tenant, bindPort, allActive},
	{unconfigureTenant, Tenant, unbindPort, allGone},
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

// Service changes and shows the networks of nodes.
type Service struct {
	Store   *store.Store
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
