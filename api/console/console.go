// Package console serves the web pages under /ui. They are rendered here, from the services that the API uses.
//
// Each page is a function that returns its data, and a file of the same name in templates. The browser asks for
// the page again every few seconds, and patches what has changed into what it shows.
package console

import (
	"context"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/importers/nodefile"
	"muster/internal/inspection"
	"muster/internal/inspection/batch"
	"muster/internal/inspection/findings"
	"muster/internal/inspection/history"
	"muster/internal/inspection/report"
	"muster/internal/inspection/search"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/processing/policyset"
	"muster/internal/registry/builtin"
	"muster/internal/run"
)

// Console is the pages, with what they show and act on.
type Console struct {
	Reports     report.Service
	Inspections *inspection.Service
	Batches     *batch.Service
	History     *history.Service
	Search      search.Service
	Health      findings.Service
	Policies    *policyset.Engine
	Nodes       Nodes
	Importer    Importer // nil where nodes are enrolled in Ironic
	Store       Store
	// UsesTokens says that people log in with a Keystone token. The browser itself asks for a password.
	UsesTokens bool

	fleet sharedFleet
}

// Nodes is the registry.
type Nodes interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	SetMaintenance(ctx context.Context, ident string, on bool, reason string) error
}

// Importer enrols the nodes of a file.
type Importer interface {
	Import(ctx context.Context, entries []nodefile.Entry, options builtin.ImportOptions) ([]builtin.Imported, error)
}

// Store holds the records that no service reads.
type Store interface {
	Refusals(ctx context.Context, since run.Time, limit int) ([]run.Refusal, error)
	AuditEntries(ctx context.Context, q audit.Query, holder string) (audit.Page, error)
}

// Routes returns the routes. Each needs the role that the API asks for the same.
func (ui *Console) Routes() []api.Route {
	routes := []api.Route{
		api.Get("/ui/static/:file", auth.Anyone, sendStatic),
		api.Post("/ui/login", auth.Anyone, ui.logIn),
		api.Post("/ui/logout", auth.Anyone, logOut),

		api.Get("/ui", auth.Viewer, ui.show(ui.overview)),
		api.Get("/ui/nodes", auth.Viewer, ui.show(ui.nodes)),
		api.Get("/ui/nodes.csv", auth.Viewer, ui.nodesAsCSV),
		api.Get("/ui/find", auth.Viewer, ui.show(ui.find)),
		api.Get("/ui/nodes/:node", auth.Viewer, ui.show(ui.node)),
		api.Get("/ui/nodes/:node/history", auth.Viewer, ui.show(ui.nodeHistory)),
		api.Get("/ui/nodes/:node/policies", auth.Admin, ui.show(ui.nodePolicies)),
		api.Get("/ui/nodes/:node/logs", auth.Admin, ui.show(ui.nodeLogs)),
		api.Get("/ui/report", auth.Viewer, ui.show(ui.report)),
		api.Get("/ui/report.html", auth.Viewer, ui.reportAsPage),
		api.Get("/ui/report.csv", auth.Viewer, ui.reportAsCSV),
		api.Get("/ui/policies", auth.Viewer, ui.show(ui.policies)),
		api.Get("/ui/refused", auth.Viewer, ui.show(ui.refused)),
		api.Get("/ui/audit", auth.Admin, ui.show(ui.audit)),

		api.Get("/ui/act", auth.Admin, ui.show(ui.previewAction)),
		api.Post("/ui/act", auth.Admin, ui.show(ui.act)).AfterUpgrade(),
		api.Get("/ui/batches", auth.Viewer, ui.show(ui.batches)),
		api.Get("/ui/batches/:batch", auth.Viewer, ui.show(ui.batch)),
		api.Get("/ui/batches/:batch/:verb", auth.Admin, ui.show(ui.previewSteering)),
		api.Post("/ui/batches/:batch/:verb", auth.Admin, ui.show(ui.steer)).AfterUpgrade(),
		api.Get("/ui/import", auth.Admin, ui.show(ui.importForm)),
		api.Post("/ui/import", auth.Admin, ui.show(ui.importFile)),
	}
	for i := range routes {
		routes[i].ShowError = ui.showError
	}
	return routes
}
