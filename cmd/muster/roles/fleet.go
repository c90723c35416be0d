package roles

import (
	"slices"

	"muster/api/native"
	"muster/internal/importers/inspector"
	"muster/internal/inspection/export"
	"muster/internal/inspection/findings"
	"muster/internal/inspection/search"
)

// fleetFeature has the routes about nodes and their hardware that work with either registry.
func fleetFeature(p *Parts, _ Set) (feature, error) {
	archive := inspector.Archive{Store: p.Store, Hooks: p.Hooks, Registry: p.Registry}
	return feature{introspection: slices.Concat(
		native.Nodes{Registry: p.Registry, Store: p.Store, Search: p.search()}.Routes(),
		native.Search{Service: p.search(), Store: p.Store, Spool: p.Spool}.Routes(),
		native.History{Service: p.History, Store: p.Store}.Routes(),
		native.Tables{Service: export.Service{Search: p.search(), Store: p.Store}, Spool: p.Spool}.Routes(),
		native.Hardware{Store: p.Store}.Routes(),
		native.Health{Inspections: p.Service, Nodes: p.Registry, Findings: p.healthFindings()}.Routes(),
		native.InspectorImport{Archive: archive, Spool: p.Spool}.Routes(),
	)}, nil
}

func (p *Parts) search() search.Service {
	return search.Service{Registry: p.Registry, Store: p.Store, Index: p.choice.index, CheckUpgraded: p.checkUpgraded}
}

func (p *Parts) healthFindings() findings.Service {
	return findings.Service{Store: p.Store, SlowPercent: p.Config.Inspection.SlowPercent}
}
