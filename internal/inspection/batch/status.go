package batch

import (
	"context"
	"math"
	"time"

	"muster/internal/run"
	"muster/internal/store"
)

// Status is a batch as the API shows it.
type Status struct {
	ID    string         `json:"id"`
	State run.BatchState `json:"state"`
	// Reason says why it paused itself.
	Reason    string `json:"reason,omitempty"`
	Selection string `json:"selection"`
	Schedule  string `json:"schedule,omitempty"`
	run.Counts
	Options
	StartedAt time.Time `json:"started_at"`
	// FinishedAt is null while any member is pending or running.
	FinishedAt *time.Time `json:"finished_at"`
}

// Details is a Status with what it takes the members to tell.
type Details struct {
	Status
	// SecondsLeft is null unless the batch is running, and one of its runs has ended.
	SecondsLeft *int    `json:"seconds_left"`
	Failures    []Cause `json:"failures"`
	Skips       []Cause `json:"skips"`
}

// Member is one node of a batch.
type Member struct {
	Position int             `json:"position"`
	Node     string          `json:"node"` // its name, or else its UUID
	UUID     string          `json:"uuid"`
	Rack     string          `json:"rack,omitempty"`
	State    run.MemberState `json:"state"`
	Run      string          `json:"run,omitempty"`
	Reason   string          `json:"reason,omitempty"`
}

func memberOf(m run.Member) Member {
	return Member{Position: m.Position, Node: m.Label(), UUID: m.NodeUUID, Rack: m.Rack, State: m.State, Run: m.RunID, Reason: m.Reason}
}

func statusWith(b run.Batch, counts run.Counts) Status {
	status := Status{ID: b.ID, State: b.State, Reason: b.Reason, Selection: b.Selection, Schedule: b.Schedule, Counts: counts, Options: optionsOf(b), StartedAt: b.StartedAt.Time()}
	if !b.Open() {
		status.FinishedAt = new(b.FinishedAt.Time())
	}
	return status
}

func (s *Service) statusOf(ctx context.Context, b run.Batch) (Status, error) {
	counts, err := s.Store.CountMembers(ctx, b.ID)
	return statusWith(b, counts), err
}

// List returns the newest batches.
func (s *Service) List(ctx context.Context, limit int) ([]Status, error) {
	batches, err := s.Store.Batches(ctx, limit)
	if err != nil {
		return nil, err
	}
	return s.statusesOf(ctx, batches)
}

// Open returns the batches that have yet to end.
func (s *Service) Open(ctx context.Context) ([]Status, error) {
	batches, err := s.Store.OpenBatches(ctx)
	if err != nil {
		return nil, err
	}
	return s.statusesOf(ctx, batches)
}

func (s *Service) statusesOf(ctx context.Context, batches []run.Batch) (statuses []Status, err error) {
	statuses = make([]Status, len(batches))
	for i, b := range batches {
		statuses[i], err = s.statusOf(ctx, b)
		if err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// Show returns one batch.
func (s *Service) Show(ctx context.Context, id string) (d Details, err error) {
	b, err := s.Store.Batch(ctx, id)
	if err != nil {
		return d, err
	}
	d.Status, err = s.statusOf(ctx, b)
	if err != nil {
		return d, err
	}
	d.Failures, err = s.causesOf(ctx, id, run.MemberFailed)
	if err != nil {
		return d, err
	}
	d.Skips, err = s.causesOf(ctx, id, run.MemberSkipped)
	if err != nil || b.State != run.BatchRunning {
		return d, err
	}
	d.SecondsLeft, err = s.secondsLeft(ctx, b, d.Counts)
	return d, err
}

func (s *Service) causesOf(ctx context.Context, id string, state run.MemberState) ([]Cause, error) {
	members, err := s.Store.Members(ctx, id, store.MemberPage{State: state})
	return groupByCause(members), err
}

// secondsLeft is the mean time of a run so far, for each round that the limits leave. The present round counts half.
func (s *Service) secondsLeft(ctx context.Context, b run.Batch, counts run.Counts) (*int, error) {
	mean, err := s.Store.MeanMemberTime(ctx, b.ID)
	if err != nil || mean == 0 {
		return nil, err
	}
	rounds := math.Ceil(float64(counts.Pending+counts.Running) / float64(b.AtOnce))
	if b.PerRack > 0 {
		longest, err := s.Store.LongestRackQueue(ctx, b.ID)
		if err != nil {
			return nil, err
		}
		rounds = max(rounds, math.Ceil(float64(longest)/float64(b.PerRack)))
	}
	return new(int(math.Ceil(max(rounds-0.5, 0) * mean / 1e6))), nil
}

// Members returns a page of a batch's members, after a position.
func (s *Service) Members(ctx context.Context, id string, state run.MemberState, after, limit int) ([]Member, error) {
	if _, err := s.Store.Batch(ctx, id); err != nil {
		return nil, err
	}
	rows, err := s.Store.Members(ctx, id, store.MemberPage{State: state, After: after, Limit: limit})
	members := make([]Member, len(rows))
	for i, m := range rows {
		members[i] = memberOf(m)
	}
	return members, err
}
