package netboot

import (
	"context"
	"time"

	"muster/internal/run"
	"muster/internal/store"
)

const (
	// maxUnrecorded bounds each of the recorder's queues. What does not fit is left out.
	maxUnrecorded = 8192
	// recordPause keeps the recorder from taking the database from the leases, and lets a commit hold more.
	recordPause = 100 * time.Millisecond
)

// Timelines stores what machines have done.
type Timelines interface {
	RecordBootSteps(ctx context.Context, steps []store.BootStep) error
	RecordUnanswered(ctx context.Context, requests []run.UnansweredRequest) error
}

// recorder writes to the timelines in the background, so that no machine waits for it.
type recorder struct {
	gate       *Gate
	store      Timelines
	warnings   *warnings
	steps      chan store.BootStep
	unanswered chan run.UnansweredRequest
}

func newRecorder(gate *Gate, timelines Timelines, warnings *warnings) *recorder {
	return &recorder{
		gate:       gate,
		store:      timelines,
		warnings:   warnings,
		steps:      make(chan store.BootStep, maxUnrecorded),
		unanswered: make(chan run.UnansweredRequest, maxUnrecorded),
	}
}

// RecordBootStep adds an event to the timeline of the run that expects this MAC to boot, a moment from now.
func (s *Server) RecordBootStep(_ context.Context, mac string, event run.Event) error {
	s.recorder.addStep(mac, event)
	return nil
}

// addStep also logs a warning, as a machine that is being discovered has no timeline.
func (r *recorder) addStep(mac string, event run.Event) {
	if event.Step == "" {
		return // It is of a file that only leads to another.
	}
	if event.Level == run.Warning {
		r.warnings.log("a machine may not boot: "+event.Step, "mac", mac, "reason", event.Message)
	}
	// A standby does not know who is being inspected, and leaves that to the database.
	if admitted := r.gate.admit(mac); admitted == inspected || admitted == closed {
		addIfRoom(r.steps, store.BootStep{MAC: mac, Event: event})
	}
}

func (r *recorder) addUnanswered(request run.UnansweredRequest) { addIfRoom(r.unanswered, request) }

func addIfRoom[T any](queue chan<- T, item T) {
	select {
	case queue <- item:
	default:
	}
}

// run records until ctx ends.
func (r *recorder) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recordPause):
			r.flush(ctx)
		}
	}
}

func (r *recorder) flush(ctx context.Context) {
	if steps := takeWaiting(r.steps, nil, maxBatch); len(steps) > 0 {
		if err := r.store.RecordBootSteps(ctx, steps); err != nil {
			r.warnings.log("steps are missing from timelines", "error", err)
		}
	}
	if requests := takeWaiting(r.unanswered, nil, maxBatch); len(requests) > 0 {
		if err := r.store.RecordUnanswered(ctx, requests); err != nil {
			r.warnings.log("unanswered requests are not recorded", "error", err)
		}
	}
}
