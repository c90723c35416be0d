package activities

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/store"
)

var (
	endedRuns = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "muster_runs_ended_total", Help: "Runs that have ended, by final state and by what ended their wait.",
	}, []string{"state", "outcome"})
	stateSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "muster_state_seconds", Help: "How long runs spent in each state.",
		Buckets: []float64{0.1, 0.5, 1, 5, 15, 60, 180, 300, 600, 900, 1800, 3600},
	}, []string{"state"})
	failedAttempts = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "muster_activity_retries_total", Help: "Attempts that failed in a way worth retrying, by activity.",
	}, []string{"activity"})
)

func observe(run store.Run) {
	endedRuns.WithLabelValues(string(run.State), string(run.Outcome)).Inc()
	spent := func(state store.State, from, to store.Time) {
		stateSeconds.WithLabelValues(string(state)).Observe(to.Sub(from).Seconds())
	}
	if run.Kind == store.Inspection {
		spent(store.Starting, run.StartedAt, cmp.Or(run.WaitingAt, run.ReportedAt, run.FinishedAt))
	}
	if run.WaitingAt != 0 {
		spent(store.Waiting, run.WaitingAt, cmp.Or(run.ReportedAt, run.FinishedAt))
	}
	if run.Outcome == store.Reported {
		spent(store.Processing, max(run.StartedAt, run.ReportedAt), run.FinishedAt)
	}
}
