// Package roles puts Muster's parts together as the processes that operators run.
package roles

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/client"

	"muster/activities"
	"muster/api"
	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/outbox/cluster"
	"muster/internal/platform/secret"
	"muster/internal/processing"
	"muster/internal/processing/hooks"
	"muster/internal/registry/builtin"
	"muster/internal/store"
	"muster/worker"
)

// Registry is all that any role asks of the place where nodes live.
type Registry interface {
	inspection.Registry
	activities.Machines
	activities.Nodes
	// Nodes returns a page of nodes, after the one with the marker's UUID.
	Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error)
	AllPorts(ctx context.Context) ([]node.Port, error)
}

// Parts are what the roles share. Making them connects to nothing.
type Parts struct {
	Config   config.Config
	Log      *slog.Logger
	Store    *store.Store
	Temporal client.Client
	Courier  *inspection.Courier
	Registry Registry
	BuiltIn  *builtin.Registry // nil when nodes live in Ironic
	Service  *inspection.Service
	Hooks    *hooks.Pipeline
	Judge    processing.Judge
	Spool    *api.Spool

	// ServesBootFiles says that machines fetch their boot script from us.
	ServesBootFiles bool
}

// feature is what one part of the product adds to each role.
type feature struct {
	introspection []api.Route
	baremetal     []api.Route
	catalog       worker.Catalog
	// metrics are read from the database, so only the APIs give them.
	metrics prometheus.Collector
	// background runs until its context ends, once the database is ready.
	background func(context.Context)
}

// A builder makes its feature for a set of roles. It may read local files, and must not need a peer.
type builder func(*Parts, Set) (feature, error)

// features are built in this order. The inspection comes last, as it uses what the others leave in Parts.
var features = []builder{bootFeature, filterFeature, fleetFeature, networkFeature, policyFeature, ironicFeature, inspectionFeature}

// Assemble makes the parts, and reports any setting that cannot work.
func Assemble(settings config.Config) (*Parts, error) {
	p := &Parts{Config: settings, Log: NewLogger(settings.Log), Spool: api.NewSpool(settings.API.SpoolDir)}
	var err error
	if p.Hooks, err = hooks.New(settings.Inspection.Processing); err != nil {
		return nil, err
	}
	if p.Store, err = openStore(settings.Database); err != nil {
		return nil, err
	}
	if p.Temporal, err = cluster.Client(settings.Temporal, p.Log); err != nil {
		return nil, err
	}
	p.Courier = inspection.NewCourier(p.Store, p.Temporal, p.Log)
	p.Service = &inspection.Service{Store: p.Store, Courier: p.Courier, Resolver: net.DefaultResolver, Config: settings, Log: p.Log}
	if err := p.chooseRegistry(); err != nil {
		return nil, err
	}
	p.Service.Registry = p.Registry
	return p, nil
}

// Close closes the connections.
func (p *Parts) Close() error {
	p.Temporal.Close()
	return p.Store.Close()
}

func openStore(settings config.Database) (*store.Store, error) {
	if settings.URL == "" {
		return nil, errors.New("setting database.url is missing; set it to postgres://USER:PASSWORD@HOST/NAME")
	}
	if settings.KeyFile == "" {
		return nil, errors.New("setting database.key_file is missing; make the file with `muster key new > FILE`, and give every process the same one")
	}
	keys, err := secret.ReadKeyring(settings.KeyFile)
	if err != nil {
		return nil, err
	}
	return store.Open(settings.URL, keys)
}

// NewLogger returns the log, on standard error. Both formats escape what a report may contain.
func NewLogger(settings config.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.Level)) // the setting allows only valid names
	options := &slog.HandlerOptions{Level: level}
	if settings.Format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
