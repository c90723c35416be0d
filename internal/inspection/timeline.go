package inspection

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Timeline is the story of one run.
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
	current, err := s.find(ctx, ident, func(ctx context.Context, uuid string) (run.Run, error) {
		if runID == "" {
			return s.Store.LatestRun(ctx, uuid)
		}
		runs, err := s.Store.RunsOf(ctx, uuid)
		if err != nil {
			return run.Run{}, err
		}
		if i := slices.IndexFunc(runs, func(r run.Run) bool { return strings.HasPrefix(r.ID, runID) }); i >= 0 {
			return runs[i], nil
		}
		return run.Run{}, fault.NotFound.Errorf("node %s has no run %.64s", ident, runID)
	})
	if err != nil {
		return Timeline{}, err
	}
	events, err := s.Store.Events(ctx, current.ID)
	timeline := Timeline{
		Node: current.NodeUUID, Name: current.NodeName, Run: current.ID, Kind: current.Kind, State: current.State,
		StartedAt: current.StartedAt.Time(), WorkflowID: run.WorkflowID(current), Events: make([]TimelineStep, len(events)),
	}
	if len(events) > 0 {
		timeline.HeldUpBy = heldUpBy(current, events[len(events)-1])
	}
	if current.Deadline != 0 {
		timeline.Deadline = new(current.Deadline.Time())
	}
	if ui := strings.TrimSuffix(s.Config.Temporal.UIURL, "/"); ui != "" {
		timeline.TemporalURL = fmt.Sprintf("%s/namespaces/%s/workflows/%s", ui, s.Config.Temporal.Namespace, url.PathEscape(timeline.WorkflowID))
	}
	for i, e := range events {
		timeline.Events[i] = TimelineStep{e.At.Time(), e.Level, e.Step, e.Message}
	}
	return timeline, err
}

// heldUpBy explains a run whose timeline has gone quiet when it should not have.
func heldUpBy(r run.Run, last run.Event) string {
	now := run.Now()
	quiet := now.Sub(last.At).Round(time.Second)
	waitsByDesign := r.Outcome == run.Undecided && (last.Step == run.StepQueued || r.State == run.Waiting && now < r.Deadline.Add(time.Minute))
	switch {
	case !r.Open():
	case r.News > r.Delivered && quiet >= 10*time.Second:
		return "The request is stored, but Temporal has not taken it. Check /readyz and the API's log."
	case !waitsByDesign && quiet >= 30*time.Second:
		return fmt.Sprintf("Nothing has happened for %s. A BMC may be slow, or no worker is running; the workflow shows which step is pending.", quiet)
	}
	return ""
}
