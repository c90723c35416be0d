package roles

import (
	"slices"

	"muster/api/native"
	"muster/internal/importers/inspector"
)

// fleetFeature has the routes about nodes and their hardware that work with either registry.
func fleetFeature(p *Parts, _ Set) (feature, error) {
	archive := inspector.Archive{Store: p.Store, Hooks: p.Hooks, Registry: p.Registry}
	return feature{introspection: slices.Concat(
		native.Nodes{Registry: p.Registry, Store: p.Store}.Routes(),
		native.History{Service: p.History, Store: p.Store}.Routes(),
		native.Hardware{Store: p.Store}.Routes(),
		native.InspectorImport{Archive: archive, Spool: p.Spool}.Routes(),
	)}, nil
}
