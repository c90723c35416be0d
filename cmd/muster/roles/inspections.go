package roles

import (
	"slices"

	"muster/activities"
	"muster/api/baremetal"
	"muster/api/introspection"
	"muster/internal/inspection"
	"muster/internal/processing"
	"muster/worker"
)

// inspectionFeature is the core of the product.
func inspectionFeature(p *Parts, _ Set) (feature, error) {
	catalog := worker.Inspections(
		&activities.Runs{Store: p.Store, Config: p.Config, Log: p.Log, ServesBootFiles: p.ServesBootFiles},
		&activities.Power{Store: p.Store, Machines: p.Registry, Config: p.Config.Inspection, ViaIronic: p.BuiltIn == nil},
		&activities.Reports{Store: p.Store, Nodes: p.Registry, Processor: processing.New(p.Store, p.Hooks, p.Judge), Config: p.Config},
	).With(worker.Upkeep(&activities.Upkeep{Store: p.Store, Courier: p.Courier, Retention: p.Config.Retention}, p.Config.Inspection.RepairPeriod))
	if p.BuiltIn != nil {
		catalog = catalog.With(worker.Operations(p.BuiltIn))
	}
	return feature{
		catalog: catalog,
		metrics: inspection.StateCollector{Store: p.Store},
		introspection: slices.Concat(
			introspection.Inspections{Service: p.Service, Spool: p.Spool}.Routes(),
			introspection.Nodes{Registry: p.Registry, BuiltIn: p.BuiltIn, Store: p.Store}.Routes()),
		baremetal: baremetal.API{Registry: p.BuiltIn, Inspections: p.Service, Spool: p.Spool}.Routes(),
	}, nil
}
