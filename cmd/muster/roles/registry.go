package roles

import (
	"fmt"
	"time"

	"muster/api/introspection"
	"muster/internal/bmc"
	"muster/internal/importers/inspector"
	"muster/internal/registry/builtin"
	"muster/internal/registry/ironic"
	"muster/worker"
)

func (p *Parts) chooseRegistry() (err error) {
	if p.Config.Ironic.URL != "" {
		p.Registry, err = ironic.New(p.Config.Ironic, p.Store)
		return err
	}
	if discovery := p.Config.AutoDiscovery; discovery.Enabled {
		if _, err := bmc.Lookup(discovery.Driver); err != nil {
			return fmt.Errorf("setting auto_discovery.driver: %w", err)
		}
	}
	p.BuiltIn = &builtin.Registry{Store: p.Store, BMC: p.Config.BMC, Courier: p.Courier, Inspections: p.Service}
	p.Registry = p.BuiltIn
	return nil
}

// forgetDeleted names an activity, and so is in the histories of running workflows.
const forgetDeleted = "forget-deleted"

// ironicFeature takes in ironic-inspector's records, and forgets the nodes that Ironic deletes.
// Without Ironic it removes the Schedule that an earlier setting may have left.
func ironicFeature(p *Parts, _ Set) (feature, error) {
	catalog := worker.Catalog{Schedules: map[string]time.Duration{forgetDeleted: 0}}
	if nodes, ok := p.Registry.(*ironic.Registry); ok {
		catalog.Activities = map[string]any{forgetDeleted: nodes.ForgetDeleted}
		catalog.Schedules[forgetDeleted] = p.Config.Ironic.ForgetPeriod
	}
	archive := introspection.Archive{Archive: inspector.Archive{Store: p.Store, Hooks: p.Hooks, Registry: p.Registry}, Spool: p.Spool}
	return feature{catalog: catalog, introspection: archive.Routes()}, nil
}

// activitySlots makes a burst wait for Ironic in Temporal's queue, where waiting is free. Hundreds
// of activities that waited in the worker would swamp Temporal with their heartbeats.
func (p *Parts) activitySlots() int {
	if p.Config.Ironic.URL == "" {
		return 0
	}
	return 4 * p.Config.Ironic.MaxCalls // beyond the calls, for those that wait out a node's lock
}
