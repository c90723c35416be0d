package inspection

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/store"
)

// Timeline is the story of one run.
type Timeline struct {
	Node        string         `json:"uuid"`
	Name        string         `json:"name"`
	Run         string         `json:"run"`
	Kind        store.Kind     `json:"kind"`
	State       store.State    `json:"state"`
	StartedAt   time.Time      `json:"started_at"`
	Deadline    *time.Time     `json:"deadline"`
	HeldUpBy    string         `json:"held_up_by"` // empty unless the service itself is the reason that nothing happens
	WorkflowID  string         `json:"workflow_id"`
	TemporalURL string         `json:"temporal_url"`
	Events      []TimelineStep `json:"events"`
}

// TimelineStep is one thing that happened in a run.
type TimelineStep struct {
	At      time.Time   `json:"at"`
	Level   store.Level `json:"level"`
	Step    string      `json:"step"`
	Message string      `json:"message"`
}

// Timeline tells of the node's run with this ID or prefix of it; with none, of its latest.
func (s *Service) Timeline(ctx context.Context, ident, runID string) (Timeline, error) {
	run, err := s.find(ctx, ident, func(ctx context.Context, uuid string) (store.Run, error) {
		if runID == "" {
			return s.Store.LatestRun(ctx, uuid)
		}
		runs, err := s.Store.RunsOf(ctx, uuid)
		if err != nil {
			return store.Run{}, err
		}
		if i := slices.IndexFunc(runs, func(r store.Run) bool { return strings.HasPrefix(r.ID, runID) }); i >= 0 {
			return runs[i], nil
		}
		return store.Run{}, fault.NotFound.Errorf("node %s has no run %.64s", ident, runID)
	})
	if err != nil {
		return Timeline{}, err
	}
	events, err := s.Store.Events(ctx, run.ID)
	timeline := Timeline{
		Node: run.NodeUUID, Name: run.NodeName, Run: run.ID, Kind: run.Kind, State: run.State,
		StartedAt: run.StartedAt.Time(), WorkflowID: WorkflowID(run), Events: make([]TimelineStep, len(events)),
	}
	if len(events) > 0 {
		timeline.HeldUpBy = heldUpBy(run, events[len(events)-1])
	}
	if run.Deadline != 0 {
		timeline.Deadline = new(run.Deadline.Time())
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
func heldUpBy(run store.Run, last store.Event) string {
	now := store.Now()
	quiet := now.Sub(last.At).Round(time.Second)
	waitsByDesign := run.Outcome == store.Undecided && (last.Step == StepQueued || run.State == store.Waiting && now < run.Deadline.Add(time.Minute))
	switch {
	case !run.Open():
	case run.News > run.Delivered && quiet >= 10*time.Second:
		return "The request is stored, but Temporal has not taken it. Check /readyz and the API's log."
	case !waitsByDesign && quiet >= 30*time.Second:
		return fmt.Sprintf("Nothing has happened for %s. A BMC may be slow, or no worker is running; the workflow shows which step is pending.", quiet)
	}
	return ""
}
