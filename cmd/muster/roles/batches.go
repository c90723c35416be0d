package roles

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/activities"
	"muster/api/native"
	"muster/internal/inspection/batch"
	"muster/worker"
)

func batchFeature(p *Parts, _ Set) (feature, error) {
	service := p.batches()
	countPaused := func() (count float64) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		open, _ := p.Store.OpenBatches(ctx) // The other metrics are still of use without the database.
		for _, b := range open {
			if b.Reason != "" {
				count++
			}
		}
		return count
	}
	return feature{
		metrics:       prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_batches_paused", Help: "Batches that have paused themselves."}, countPaused),
		introspection: slices.Concat(native.Batches{Service: service, Spool: p.Spool}.Routes(), native.Schedules{Service: service}.Routes()),
		catalog:       worker.Batches(&activities.Batches{Service: service}),
	}, nil
}

func (p *Parts) batches() *batch.Service {
	return &batch.Service{Store: p.Store, Selector: p.search(), Registry: p.Registry, Starter: p.Service, Outbox: p.Outbox, Log: p.Log}
}
