package history

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Timeline is what happened in one run.
type Timeline struct {
	Node        string         `json:"uuid"`
	Name        string         `json:"name"`
	Run         string         `json:"run"`
	Kind        run.Kind       `json:"kind"`
	State       run.State      `json:"state"`
	StartedAt   time.Time      `json:"started_at"`
	Deadline    *time.Time     `json:"deadline"`
	HeldUpBy    string         `json:"held_up_by"` // empty unless the service itself is the reason that nothing happens
	WorkflowID  string         `json:"workflow_id"`
	TemporalURL string         `json:"temporal_url"`
	Events      []TimelineStep `json:"events"`
}

// TimelineStep is one thing that happened in a run.
type TimelineStep struct {
	At      time.Time `json:"at"`
	Level   run.Level `json:"level"`
	Step    string    `json:"step"`
	Message string    `json:"message"`
}

// Timeline tells of the node's run with this ID or prefix of it; with none, of its latest.
func (s *Service) Timeline(ctx context.Context, ident, runID string) (Timeline, error) {
	r, err := s.runWithPrefix(ctx, ident, runID)
	if err != nil {
		return Timeline{}, err
	}
	events, err := s.Store.Events(ctx, r.ID)
	if err != nil {
		return Timeline{}, err
	}
	timeline := Timeline{
		Node: r.NodeUUID, Name: r.NodeName, Run: r.ID, Kind: r.Kind, State: r.State,
		StartedAt: r.StartedAt.Time(), WorkflowID: r.WorkflowID(), Events: make([]TimelineStep, len(events)),
	}
	if len(events) > 0 {
		timeline.HeldUpBy = heldUpBy(r, events[len(events)-1])
	}
	if r.Deadline != 0 {
		timeline.Deadline = new(r.Deadline.Time())
	}
	if ui := strings.TrimSuffix(s.Temporal.UIURL, "/"); ui != "" {
		timeline.TemporalURL = fmt.Sprintf("%s/namespaces/%s/workflows/%s", ui, s.Temporal.Namespace, url.PathEscape(timeline.WorkflowID))
	}
	for i, e := range events {
		timeline.Events[i] = TimelineStep{At: e.At.Time(), Level: e.Level, Step: e.Step, Message: e.Message}
	}
	return timeline, nil
}

func (s *Service) runWithPrefix(ctx context.Context, ident, prefix string) (run.Run, error) {
	if prefix == "" {
		return s.findRun(ctx, ident, s.Store.LatestRun)
	}
	return s.findRun(ctx, ident, func(ctx context.Context, uuid string) (run.Run, error) {
		runs, err := s.Store.RunsOf(ctx, uuid)
		if err != nil {
			return run.Run{}, err
		}
		for _, r := range runs {
			if strings.HasPrefix(r.ID, prefix) {
				return r, nil
			}
		}
		return run.Run{}, fault.NotFound.Errorf("node %s has no run %.64s", ident, prefix)
	})
}

// heldUpBy explains a run whose timeline has had no new event for longer than it should.
func heldUpBy(r run.Run, last run.Event) string {
	if !r.Open() {
		return ""
	}
	now := run.Now()
	idle := now.Sub(last.At).Round(time.Second)
	if r.Undelivered() && idle >= 10*time.Second {
		return "The request is stored, but Temporal has not taken it. Check /readyz and the API's log."
	}
	waitsForTurn := last.Step == run.StepQueued
	waitsForReport := r.State == run.Waiting && now < r.Deadline.Add(time.Minute)
	if !r.Decided() && (waitsForTurn || waitsForReport) {
		return ""
	}
	if idle >= 30*time.Second {
		return fmt.Sprintf("Nothing has happened for %s. A BMC may be slow, or no worker is running; the workflow shows which step is pending.", idle)
	}
	return ""
}
