package roles

import (
	"context"

	"muster/api"
	"muster/api/baremetal"
	"muster/api/introspection"
	"muster/api/native"
	"muster/internal/processing/dryrun"
)

func policyFeature(p *Parts, roles Set) (feature, error) {
	engine := p.Policies
	routes := native.Policies{
		Engine: engine,
		Fleet: dryrun.Fleet{
			Store: p.Store, Registry: p.Registry, Hooks: p.Hooks, SlowPercent: p.Config.Inspection.SlowPercent,
			FollowEffects: p.Config.Ironic.FollowEffects,
		},
		Nodes: p.Registry, Search: p.search(), Spool: api.NewSpool(p.Config.API.SpoolDir),
	}
	f := feature{introspection: append(routes.Routes(), introspection.Rules{Engine: engine}.Routes()...), metrics: engine}
	f.baremetal = baremetal.InspectionRules{Engine: engine}.Routes()
	if refusal := p.choice.refusesInspectionRules; refusal != nil {
		f.baremetal = api.Refusing(f.baremetal, refusal)
		engine.IgnoreStoredIronicRules()
	}
	if roles.Worker {
		f.background = engine.Watch
	}
	// Only muster dev plays both roles. Its database is ready, and its user is watching.
	if roles.Worker && roles.API {
		engine.StandAlone()
		return f, engine.CheckUsable(context.Background())
	}
	return f, nil
}
