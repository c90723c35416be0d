package roles

import (
	"context"
	"fmt"
	"slices"
	"time"

	"muster/activities"
	"muster/api"
	"muster/api/baremetal"
	"muster/api/client"
	"muster/api/console"
	"muster/api/native"
	"muster/internal/bmc"
	"muster/internal/boot/pxefilter"
	"muster/internal/inspection"
	"muster/internal/inspection/follow"
	"muster/internal/inspection/search"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/platform/fault"
	"muster/internal/registry"
	"muster/internal/registry/builtin"
	"muster/internal/registry/ironic"
	"muster/worker"
)

// This file is the one place that asks where nodes live. The rest of Muster sees a
// registry.Registry, and the values in a registryChoice.

// registryChoice is all that follows from the choice of registry.
type registryChoice struct {
	registry registry.Registry
	// feature has the routes and activities that differ between the registries.
	feature feature
	// revertRules is the default of rules.revert.
	revertRules bool
	// attachesNetworks says that a run may have to attach its node to the inspection network.
	attachesNetworks bool
	// insertsMedia says that Muster boots its own ISO on the nodes that ask for virtual media.
	insertsMedia bool
	// portsInStore lets the PXE filter read the MACs from our database, which is far cheaper.
	portsInStore bool
	// processesLocally says that processing a report calls no other service.
	processesLocally bool
	// index narrows selections. It is nil unless the nodes are in our PostgreSQL database.
	index search.Index
	// remoteStates tells the PXE filter of provision states that are not in our database.
	remoteStates pxefilter.States
	// activitySlots is how many activities a worker runs at once. Zero is the worker's default.
	activitySlots int
	// operator takes a person's changes to nodes, and importer their files of nodes, unless it is nil.
	operator native.NodeOperator
	importer console.Importer
	// rejudgePeriod is how often workers look for verdicts that are out of date. Each look lists every node.
	rejudgePeriod time.Duration
	// refusesInspectionRules is the answer of /v1/inspection_rules, if that is not served.
	refusesInspectionRules error
}

func (p *Parts) chooseRegistry() (registryChoice, error) {
	if p.Config.Ironic.URL != "" {
		return p.useIronic()
	}
	return p.useBuiltIn()
}

// BuiltIn returns the built-in registry, if that is where nodes live.
func (p *Parts) BuiltIn() (*builtin.Registry, bool) {
	nodes, ok := p.Registry.(*builtin.Registry)
	return nodes, ok
}

func (p *Parts) useBuiltIn() (registryChoice, error) {
	if p.Config.AutoDiscovery.Enabled {
		if _, err := bmc.Lookup(p.Config.AutoDiscovery.Driver); err != nil {
			return registryChoice{}, fmt.Errorf("setting auto_discovery.driver: %w", err)
		}
	}
	nodes := &builtin.Registry{Store: p.Store, BMC: p.Config.BMC, Outbox: p.Outbox, Inspections: p.Service}
	networks, repairPeriod, err := p.networks()
	if err != nil {
		return registryChoice{}, err
	}
	var index search.Index
	if p.Store.KeepsTerms() {
		index = p.Store
	}
	return registryChoice{
		insertsMedia:     true,
		registry:         nodes,
		revertRules:      true,
		attachesNetworks: p.Config.Neutron.InspectionNetwork != "",
		portsInStore:     true,
		processesLocally: true,
		index:            index,
		operator:         nodes,
		importer:         nodes,
		rejudgePeriod:    30 * time.Second,
		feature: feature{
			catalog: worker.Operations(nodes).
				With(worker.Networks(networks, repairPeriod)).
				With(worker.Unscheduled(activities.ForgetDeleted)).
				With(worker.Unscheduled(activities.FollowIronic)),
			introspection: slices.Concat(
				native.Enrolment{Registry: nodes, Store: p.Store, Spool: p.Spool, Media: p.allowMedia}.Routes(),
				native.NodeVerbs{Registry: nodes, Store: p.Store, Media: p.allowMedia}.Routes(),
				p.exportRoutes(nodes, index),
				native.Networks{Service: networks}.Routes(),
				native.Locator{Registry: nodes}.Routes(),
				api.Refusing(native.Missing{}.Routes(), errNoIronic),
			),
			baremetal: slices.Concat(
				baremetal.Callback{Inspections: p.Service, Agents: nodes, Spool: p.Spool}.Routes(),
				baremetal.API{Registry: nodes, Store: p.Store, Inspections: p.Service, History: p.History}.Routes(),
				baremetal.Events{network.EventType: networks.Events()}.Routes(),
			),
		},
	}, nil
}

// allowMedia lets a node go back to the network at any time.
func (p *Parts) allowMedia(ctx context.Context, edit client.BootEdit) error {
	if edit.By == client.BootByPXE {
		return nil
	}
	return inspection.CheckMediaAllowed(ctx, p.Store)
}

// exportRoutes cannot use p.search, which has its registry and index only once the choice is made.
func (p *Parts) exportRoutes(nodes registry.Registry, index search.Index) []api.Route {
	finder := search.Service{Registry: nodes, Store: p.Store, Index: index, CheckUpgraded: p.checkUpgraded}
	return native.Export{Registry: nodes, Search: finder, Spool: p.Spool}.Routes()
}

// networks is there without Neutron too, so that a node which needs Neutron is told what is missing.
func (p *Parts) networks() (networks *network.Service, repairPeriod time.Duration, err error) {
	settings := p.Config.Neutron
	networks = &network.Service{Store: p.Store, Outbox: p.Outbox, Config: settings, Log: p.Log}
	if settings.URL == "" {
		return networks, 0, nil
	}
	networks.Neutron, err = neutron.New(settings)
	return networks, settings.RepairPeriod, err
}

var (
	errNoIronic         = fault.Invalid.Errorf("ironic.url is not set, so no node can be missing from Ironic")
	errNodesInIronic    = fault.Invalid.Errorf("ironic.url is set, so nodes are added and deleted in Ironic: use the baremetal command")
	errRulesInIronic    = fault.NotFound.Errorf("ironic.url is set, so this API is Ironic's; give Muster such rules as *.inspection-rules.yaml in policies.source")
	errLightsInIronic   = fault.Invalid.Errorf("ironic.url is set, so Ironic switches locator lights: use its /v1/nodes/NODE/management/indicators")
	errNetworksInIronic = fault.Invalid.Errorf("ironic.url is set, so Ironic attaches nodes to networks: use the baremetal command")
)

func refuseMedia(context.Context, client.BootEdit) error {
	return fault.Invalid.Errorf("ironic.url is set, so Ironic boots virtual media: set the node's boot_interface with the baremetal command")
}

func (p *Parts) useIronic() (registryChoice, error) {
	nodes, err := ironic.New(p.Config.Ironic, p.Store)
	if err != nil {
		return registryChoice{}, err
	}
	// A network workflow that began before ironic.url was set must still be able to end.
	networks := &network.Service{Store: p.Store, Outbox: p.Outbox, Config: p.Config.Neutron, Log: p.Log}
	missing := ironic.MissingNodes{Registry: nodes, Store: p.Store, Log: p.Log, ForgetAfter: p.Config.Ironic.ForgetAfter}
	operator := native.AuditedIronic{Ironic: nodes, Store: p.Store}
	return registryChoice{
		registry:     nodes,
		operator:     operator,
		remoteStates: nodes,
		revertRules:  false, // ironic-inspector never undid a rule's actions, and its users do not expect it
		// A burst then waits for Ironic in Temporal's queue, where waiting is free. Hundreds of
		// activities that waited in the worker would swamp Temporal with their heartbeats.
		// There are more slots than calls, for the activities that wait for a node's lock.
		activitySlots: 4 * p.Config.Ironic.MaxCalls,
		rejudgePeriod: 10 * time.Minute,

		refusesInspectionRules: errRulesInIronic,
		feature: feature{
			catalog: worker.Networks(networks, 0).
				With(worker.Scheduled(activities.ForgetDeleted, p.Config.Ironic.ForgetPeriod, missing.Sweep)).
				With(p.following(nodes)),
			metrics: missingMetrics{nodes: missing},
			introspection: slices.Concat(
				api.Refusing(native.Enrolment{}.Routes(), errNodesInIronic),
				api.Refusing(native.Networks{}.Routes(), errNetworksInIronic),
				api.Refusing(native.Locator{}.Routes(), errLightsInIronic),
				native.NodeVerbs{Registry: operator, Store: p.Store, Media: refuseMedia}.Routes(),
				p.exportRoutes(nodes, nil),
				native.Missing{Nodes: missing}.Routes(),
			),
			baremetal: slices.Concat(
				baremetal.Callback{Inspections: p.Service, Agents: baremetal.NoTokens{}, Spool: p.Spool}.Routes(),
				baremetal.Events{network.EventType: network.IgnoredEvents("Ironic owns the networks", p.Log)}.Routes(),
			),
		},
	}, nil
}

func (p *Parts) following(nodes *ironic.Registry) worker.Catalog {
	if !p.Config.Ironic.Follow {
		return worker.Unscheduled(activities.FollowIronic)
	}
	follower := follow.Follower{Ironic: nodes, Store: p.Store, Runs: p.Service, Log: p.Log}
	return worker.Scheduled(activities.FollowIronic, p.Config.Ironic.FollowPeriod, follower.Pass)
}
