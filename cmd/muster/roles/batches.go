package roles

import (
	"slices"

	"muster/activities"
	"muster/api/native"
	"muster/internal/inspection/batch"
	"muster/worker"
)

func batchFeature(p *Parts, _ Set) (feature, error) {
	service := &batch.Service{Store: p.Store, Selector: p.search(), Registry: p.Registry, Starter: p.Service, Outbox: p.Outbox, Log: p.Log}
	return feature{
		introspection: slices.Concat(native.Batches{Service: service, Spool: p.Spool}.Routes(), native.Schedules{Service: service}.Routes()),
		catalog:       worker.Batches(&activities.Batches{Service: service}),
	}, nil
}
