package roles

import (
	"context"

	"muster/activities"
	"muster/api/introspection"
	"muster/internal/inspection/history"
	"muster/internal/processing"
	"muster/worker"
)

// inspectionFeature is the core of the product.
func inspectionFeature(p *Parts, _ Set) (feature, error) {
	runs := &activities.Runs{
		Store: p.Store, Registry: p.Registry, Config: p.Config, Log: p.Log,
		ServesBootFiles:  p.Config.Boot.Kernel != "" || p.Config.Boot.Dir != "",
		ProcessesLocally: p.choice.processesLocally,
	}
	power := &activities.Power{Store: p.Store, Machines: p.Registry, Config: p.Config.Inspection}
	upkeep := &activities.Upkeep{Store: p.Store, Outbox: p.Outbox, Retention: p.Config.Retention}
	return feature{
		catalog:       worker.Inspections(runs, power, p.reports()).With(worker.Upkeep(upkeep, p.Config.Inspection.RepairPeriod)),
		metrics:       history.StateCollector{Store: p.Store},
		introspection: introspection.Inspections{Service: p.Service, History: p.History, Store: p.Store, Spool: p.Spool}.Routes(),
	}, nil
}

func (p *Parts) reports() *activities.Reports {
	inForce := func(ctx context.Context) (processing.Judge, error) { return p.Policies.InForce(ctx) }
	processor := processing.New(p.Store, p.Hooks, inForce, p.Config.Inspection.SlowPercent)
	processor.FollowEffects = p.Config.Ironic.FollowEffects
	return &activities.Reports{Store: p.Store, Nodes: p.Registry, Processor: processor, Config: p.Config}
}
