package roles

import (
	"muster/api/console"
	"muster/internal/inspection/report"
)

// consoleFeature has the web pages. They use the services that the routes do.
func consoleFeature(p *Parts, _ Set) (feature, error) {
	pages := &console.Console{
		Reports:     report.Service{Verdicts: p.Verdicts},
		Inspections: p.Service,
		Batches:     p.batches(),
		History:     p.History,
		Search:      p.search(),
		Health:      p.healthFindings(),
		Policies:    p.Policies,
		Nodes:       p.choice.operator,
		Importer:    p.choice.importer,
		Store:       p.Store,
		UsesTokens:  p.Config.Auth.Strategy == "keystone",
	}
	return feature{introspection: pages.Routes()}, nil
}
