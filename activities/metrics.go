package activities

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/run"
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

func observe(r run.Run) {
	endedRuns.WithLabelValues(string(r.State), string(r.Outcome)).Inc()
	spent := func(state run.State, from, to run.Time) {
		stateSeconds.WithLabelValues(string(state)).Observe(to.Sub(from).Seconds())
	}
	if r.Kind == run.Inspection || r.Kind == run.OutOfBand {
		spent(run.Starting, r.StartedAt, cmp.Or(r.WaitingAt, r.ReportedAt, r.FinishedAt))
	}
	if r.WaitingAt != 0 {
		spent(run.Waiting, r.WaitingAt, cmp.Or(r.ReportedAt, r.FinishedAt))
	}
	if r.Outcome == run.Reported {
		spent(run.Processing, r.ProcessingSince(), r.FinishedAt)
	}
}
