package roles

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"muster/internal/registry/ironic"
)

var (
	missingCount = prometheus.NewDesc("muster_ironic_missing_nodes", "Inspected nodes that Ironic no longer shows.", nil, nil)
	missingAlarm = prometheus.NewDesc("muster_ironic_missing_alarm", "1 while most nodes are missing from Ironic, and none is forgotten.", nil, nil)
)

// missingMetrics reads the missing nodes from the database.
type missingMetrics struct{ nodes ironic.MissingNodes }

func (missingMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- missingCount
	out <- missingAlarm
}

func (m missingMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	missing, err := m.nodes.List(ctx)
	if err != nil {
		return // The other metrics are still of use without the database.
	}
	var alarm float64
	if missing.Alarm {
		alarm = 1
	}
	out <- prometheus.MustNewConstMetric(missingCount, prometheus.GaugeValue, float64(len(missing.Nodes)))
	out <- prometheus.MustNewConstMetric(missingAlarm, prometheus.GaugeValue, alarm)
}
