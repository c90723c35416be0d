package inspection

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"muster/internal/fault"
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
