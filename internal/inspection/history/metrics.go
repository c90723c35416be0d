package history

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/internal/run"
)

var runsByState = prometheus.NewDesc("muster_runs", "Nodes, by the state of their latest run. Every API gives the same numbers.", []string{"state"}, nil)

// StateCollector reads the number of runs in each state from the database, at each scrape.
type StateCollector struct {
	Store interface {
		CountByState(ctx context.Context) (map[run.State]int, error)
	}
}

// Describe implements prometheus.Collector.
func (StateCollector) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- runsByState }

// Collect implements prometheus.Collector. While the database is down it gives nothing, and the other metrics still show.
func (c StateCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	counts, err := c.Store.CountByState(ctx)
	if err != nil {
		return
	}
	for _, state := range run.States {
		metrics <- prometheus.MustNewConstMetric(runsByState, prometheus.GaugeValue, float64(counts[state]), string(state))
	}
}
