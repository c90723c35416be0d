package roles

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/internal/outbox/webhook"
	"muster/internal/run"
)

func webhookFeature(p *Parts, roles Set) (feature, error) {
	if !roles.changesRuns() {
		return feature{}, nil // It ends no run, and need not have the secret.
	}
	receivers, subscribers, err := webhook.Receivers(p.Config.Webhooks)
	if err != nil {
		return feature{}, err
	}
	p.Store.Subscribe(subscribers)
	p.Outbox.Receivers = receivers
	p.Outbox.GiveUpAfter = p.Config.Webhooks.GiveUpAfter
	waiting := func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		oldest, err := p.Store.OldestDelivery(ctx)
		if err != nil || oldest == 0 {
			return 0
		}
		return run.Now().Sub(oldest).Seconds()
	}
	options := prometheus.GaugeOpts{Name: "muster_webhook_waiting_seconds", Help: "The age of the oldest event that a webhook has yet to take."}
	return feature{metrics: prometheus.NewGaugeFunc(options, waiting)}, nil
}
