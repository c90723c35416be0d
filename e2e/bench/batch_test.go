package bench_test

import (
	"slices"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/sim"
)

// BenchmarkBatchOf10000 shows how long the history of any one execution of the batch's workflow grows.
func BenchmarkBatchOf10000(b *testing.B) {
	const size = 10_000
	d := StartDev(b)
	for _, server := range d.Simulate(sim.Options{Count: size}) {
		d.EnrolServer(server)
	}
	id := d.StartBatch("--all", "--at-once", "200")
	d.CLI("batch", "watch", id).OK(b)
	done := d.Batch(id)
	lengths := BatchHistories(b, Temporal(b, d.Temporal), id)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(done.Finished)/done.FinishedAt.Sub(done.StartedAt).Seconds(), "nodes/s")
	b.ReportMetric(float64(len(lengths)), "executions")
	b.ReportMetric(float64(slices.Max(lengths)), "events-at-most")
	if done.Finished != size || slices.Max(lengths) >= 2000 {
		b.Errorf("%d finished, with histories of %v events", done.Finished, lengths)
	}
}
