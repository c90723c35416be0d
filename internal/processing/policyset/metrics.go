package policyset

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	revisionInForce = prometheus.NewDesc("muster_policy_revision",
		"1, labelled with the policy revision in force.", []string{"revision"}, nil)
	sourceFailing = prometheus.NewDesc("muster_policy_source_failing",
		"1 if the source cannot be read, or its newest revision was refused.", nil, nil)
)

// Describe implements prometheus.Collector.
func (*Engine) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- revisionInForce
	descriptions <- sourceFailing
}

// Collect implements prometheus.Collector. While the database is down it reports no metrics.
func (e *Engine) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	state, err := e.store.PolicyState(ctx)
	if err != nil {
		return
	}
	var failing float64
	if state.Error != "" {
		failing = 1
	}
	metrics <- prometheus.MustNewConstMetric(revisionInForce, prometheus.GaugeValue, 1, state.Revision)
	metrics <- prometheus.MustNewConstMetric(sourceFailing, prometheus.GaugeValue, failing)
}
