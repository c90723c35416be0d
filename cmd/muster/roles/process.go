package roles

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/api"
	"muster/internal/outbox/cluster"
	"muster/internal/platform/retry"
	"muster/internal/run"
	"muster/internal/store"
	"muster/worker"
)

// Set says which roles a process plays.
type Set struct{ API, Worker, Filter, Netboot bool }

// changesRuns reports whether the process starts or ends runs, or takes their reports.
func (s Set) changesRuns() bool { return s.API || s.Worker || s.Netboot }

// drainLimit is how long requests and activities get to end after SIGTERM.
const drainLimit = 25 * time.Second

// Process is a set of roles, listening but not yet serving.
type Process struct {
	*Parts
	// IntrospectionURL and BaremetalURL say where the APIs listen, if this process serves them.
	IntrospectionURL, BaremetalURL string

	roles    Set
	features []feature
	health   *api.Health
	servers  []server
	migrated atomic.Bool
}

// Prepare builds the roles and opens their ports.
func (p *Parts) Prepare(roles Set) (*Process, error) {
	process := &Process{Parts: p, roles: roles}
	process.health = &api.Health{Checks: map[string]func(context.Context) error{
		"database": process.checkDatabase,
		"temporal": func(ctx context.Context) error { return cluster.Ping(ctx, p.Temporal, p.Config.Temporal.Namespace) },
	}}
	for _, build := range features {
		built, err := build(p, roles)
		if err != nil {
			return nil, err
		}
		process.features = append(process.features, built)
	}
	process.listenForMachines()
	return process, process.listen()
}

func (p *Process) checkDatabase(ctx context.Context) error {
	if !p.migrated.Load() {
		return errors.New("the schema has not been checked")
	}
	return p.Store.CheckWritable(ctx)
}

// Run serves until ctx ends, then drains. It outlasts any outage of the database or of Temporal.
func (p *Process) Run(ctx context.Context) error {
	// The outbox and the worker go on while requests drain, since a request may wait for them.
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	var work sync.WaitGroup
	defer work.Wait()
	defer stopWorking()
	drain := p.serve()
	defer drain()

	err := p.awaitSchema(ctx)
	if ctx.Err() != nil {
		return nil // It was told to stop before the database was ready.
	}
	if err != nil {
		return err
	}
	p.migrated.Store(true)
	var catalog worker.Catalog
	for _, f := range p.features {
		if f.metrics != nil && p.roles.API {
			prometheus.MustRegister(f.metrics)
		}
		catalog = catalog.With(f.catalog)
		if f.background != nil {
			work.Go(func() { f.background(ctx) })
		}
	}
	if p.roles.changesRuns() {
		work.Go(func() { p.Outbox.Run(working) })
	}
	if p.roles.Worker {
		w := worker.Worker{Temporal: p.Temporal, Queue: run.TaskQueue, Catalog: catalog, Store: p.Store, Log: p.Log, Drain: drainLimit, Slots: p.choice.activitySlots}
		work.Go(func() { w.Run(working) })
	}
	<-ctx.Done()
	p.Log.Info("draining")
	p.health.Drain()
	if p.roles.API {
		time.Sleep(p.Config.API.DrainDelay)
	}
	return nil
}

// awaitSchema waits for a database that is down or not yet migrated. One that a later release has migrated is refused.
func (p *Process) awaitSchema(ctx context.Context) error {
	worthWaiting := func(err error) bool { return !errors.Is(err, store.ErrNewerSchema) }
	return retry.Every(2*time.Second).Do(ctx, func() error {
		err := p.Store.CheckSchema(ctx)
		if err != nil && worthWaiting(err) {
			p.Log.Warn("not ready", "error", err)
		}
		return err
	}, worthWaiting)
}
