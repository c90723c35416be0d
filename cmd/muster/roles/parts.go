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

	"muster/api"
	"muster/internal/boot/media"
	"muster/internal/boot/netboot"
	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/inspection/verdicts"
	"muster/internal/outbox"
	"muster/internal/outbox/cluster"
	"muster/internal/platform/secret"
	"muster/internal/processing/hooks"
	"muster/internal/processing/policyset"
	"muster/internal/registry"
	"muster/internal/store"
	"muster/worker"
)

// Parts are what the roles share. Making them connects to nothing.
type Parts struct {
	Config   config.Config
	Log      *slog.Logger
	Store    *store.Store
	Temporal client.Client
	Outbox   *outbox.Outbox
	Registry registry.Registry
	Service  *inspection.Service
	History  *history.Service
	Hooks    *hooks.Pipeline
	Policies *policyset.Engine
	Verdicts *verdicts.Service
	Spool    *api.Spool
	// Netboot is set by Prepare, if the process boots machines.
	Netboot *netboot.Server

	choice registryChoice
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

// features are all the parts of the product.
var features = []builder{
	registryFeature, inspectionFeature, outOfBandFeature, batchFeature, policyFeature, verdictFeature, fleetFeature, auditFeature,
	consoleFeature, netbootFeature, bootFeature, filterFeature, webhookFeature, upgradeFeature,
}

func registryFeature(p *Parts, _ Set) (feature, error) { return p.choice.feature, nil }

// Assemble makes the parts, and reports any setting that cannot work.
func Assemble(settings config.Config) (p *Parts, err error) {
	p = &Parts{Config: settings, Log: NewLogger(settings.Log), Spool: api.NewSpool(settings.API.SpoolDir)}
	p.Hooks, err = hooks.New(settings.Inspection.Processing)
	if err != nil {
		return nil, err
	}
	p.Store, err = openStore(settings.Database)
	if err != nil {
		return nil, err
	}
	p.Temporal, err = cluster.Client(settings.Temporal, p.Log)
	if err != nil {
		return nil, err
	}
	p.Outbox = outbox.New(p.Store, p.Temporal, p.Log)

	// The services and the registry refer to each other, so the services are completed afterwards.
	p.Service = &inspection.Service{Store: p.Store, Outbox: p.Outbox, Resolver: net.DefaultResolver, Config: settings, Log: p.Log}
	p.Service.Media = media.Planner{BaseURL: settings.MediaURL(), BootDir: settings.Boot.Dir}
	p.History = &history.Service{Store: p.Store, Temporal: settings.Temporal}
	p.choice, err = p.chooseRegistry()
	if err != nil {
		return nil, err
	}
	p.Registry = p.choice.registry
	p.Service.Registry = p.Registry
	p.Service.PreparesNetwork = settings.PXEFilter.Enabled() || p.choice.attachesNetworks
	p.History.Nodes = p.Registry

	revertRules := p.choice.revertRules
	if settings.Rules.Revert != nil {
		revertRules = *settings.Rules.Revert
	}
	p.Policies = policyset.New(p.Store, settings.Policies, revertRules, p.Log)
	p.Verdicts = &verdicts.Service{
		Store: p.Store, Registry: p.Registry, Policies: p.Policies, SlowPercent: settings.Inspection.SlowPercent, CheckUpgraded: p.checkUpgraded,
	}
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
	return store.OpenWithTimeout(settings.URL, keys, settings.Timeout)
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
