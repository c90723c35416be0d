package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zones of its own.

	"github.com/robfig/cron/v3"

	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// NewSchedule asks for a batch to be repeated. Either Cron or EverySeconds says when.
type NewSchedule struct {
	Name         string  `json:"name"`
	Cron         string  `json:"cron,omitempty"`
	TimeZone     string  `json:"time_zone,omitempty"` // of Cron; UTC if empty
	EverySeconds int32   `json:"every_seconds,omitempty"`
	Batch        Request `json:"batch"`
}

// Schedule is one as the API shows it.
type Schedule struct {
	NewSchedule
	Paused bool      `json:"paused"`
	NextAt time.Time `json:"next_at,omitzero"`
	// LastAt is when it was last due, and LastNote why it started no batch then.
	LastAt    time.Time `json:"last_at,omitzero"`
	LastNote  string    `json:"last_note,omitempty"`
	LastBatch string    `json:"last_batch,omitempty"`
}

var scheduleName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// next returns the first time that is due after now. Temporal counts periods from 1970.
func (n NewSchedule) next(now time.Time) (time.Time, error) {
	if (n.Cron == "") == (n.EverySeconds <= 0) {
		return time.Time{}, fault.Invalid.Errorf("give a schedule either a cron expression or a period of at least 1s")
	}
	if n.Cron == "" {
		period := int64(n.EverySeconds)
		return time.Unix((now.Unix()/period+1)*period, 0).UTC(), nil
	}
	zone, err := time.LoadLocation(n.TimeZone)
	if err != nil || n.TimeZone == "Local" {
		return time.Time{}, fault.Invalid.Errorf("%.64q is no time zone; write one such as Europe/Paris", n.TimeZone)
	}
	fields := strings.Fields(n.Cron)
	if len(fields) != 5 || strings.ContainsAny(n.Cron, "?=") {
		return time.Time{}, fault.Invalid.Errorf(`%.64q is no cron expression; write minute, hour, day, month and weekday, such as "0 2 * * *"`, n.Cron)
	}
	if fields[2] != "*" && fields[4] != "*" {
		return time.Time{}, fault.Invalid.Errorf("give a day or a weekday, not both: cron takes that as either of them, and Temporal as both")
	}
	times, err := cron.ParseStandard(n.Cron)
	if err != nil {
		return time.Time{}, fault.Invalid.Errorf("%.64q is no cron expression: %w", n.Cron, err)
	}
	next := times.Next(now.In(zone))
	if next.IsZero() {
		return next, fault.Invalid.Errorf("%.64q is never due", n.Cron)
	}
	return next.UTC(), nil
}

// Check refuses a name or times that no schedule can have.
func (n NewSchedule) Check() error {
	if !scheduleName.MatchString(n.Name) {
		return fault.Invalid.Errorf("a schedule's name has up to 64 letters, digits, dots, dashes and underscores")
	}
	_, err := n.next(time.Now())
	return err
}

// AddSchedule refuses a selection that could start no batch now, as that is most likely a mistake.
func (s *Service) AddSchedule(ctx context.Context, n NewSchedule) (Schedule, error) {
	if err := n.Check(); err != nil {
		return Schedule{}, err
	}
	if _, _, err := s.plan(ctx, n.Batch); err != nil {
		return Schedule{}, err
	}
	request, err := json.Marshal(n.Batch)
	if err != nil {
		return Schedule{}, err
	}
	row := run.Schedule{Name: n.Name, Cron: n.Cron, TimeZone: n.TimeZone, Seconds: int64(max(n.EverySeconds, 0)), Request: string(request)}
	if err := s.Store.AddSchedule(ctx, row); err != nil {
		return Schedule{}, err
	}
	s.Outbox.SendSchedule(n.Name)
	return scheduleOf(row)
}

func scheduleOf(row run.Schedule) (shown Schedule, err error) {
	shown = Schedule{
		NewSchedule: NewSchedule{Name: row.Name, Cron: row.Cron, TimeZone: row.TimeZone, EverySeconds: int32(row.Seconds)},
		Paused:      row.Paused, LastAt: row.LastAt.Time(), LastNote: row.LastNote, LastBatch: row.LastBatch,
	}
	if !row.Paused {
		shown.NextAt, err = shown.next(time.Now())
	}
	return shown, cmp.Or(err, json.Unmarshal([]byte(row.Request), &shown.Batch))
}

// Schedules lists them by name.
func (s *Service) Schedules(ctx context.Context) ([]Schedule, error) {
	rows, err := s.Store.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	schedules := []Schedule{}
	for _, row := range rows {
		if row.Deleted {
			continue
		}
		shown, err := scheduleOf(row)
		if err != nil {
			return nil, err
		}
		schedules = append(schedules, shown)
	}
	return schedules, nil
}

// PauseSchedule pauses or resumes a schedule. A batch that it has started goes on.
func (s *Service) PauseSchedule(ctx context.Context, name string, paused bool) (Schedule, error) {
	return s.changeSchedule(ctx, name, func(row *run.Schedule) { row.Paused = paused })
}

// DeleteSchedule deletes a schedule. A batch that it has started goes on.
func (s *Service) DeleteSchedule(ctx context.Context, name string) error {
	_, err := s.changeSchedule(ctx, name, func(row *run.Schedule) { row.Deleted = true })
	return err
}

func (s *Service) changeSchedule(ctx context.Context, name string, edit func(*run.Schedule)) (Schedule, error) {
	row, err := s.Store.ChangeSchedule(ctx, name, func(_ *store.Store, row *run.Schedule) error {
		edit(row)
		row.Version++
		return nil
	})
	if err != nil {
		return Schedule{}, err
	}
	s.Outbox.SendSchedule(name)
	return scheduleOf(row)
}

// StartScheduled selects a schedule's nodes anew, and starts their batch. Due names the time that has come, which starts at
// most one. It returns the batch's ID, or "" if it started none.
func (s *Service) StartScheduled(ctx context.Context, name, due string) (batchID string, err error) {
	row, err := s.Store.Schedule(ctx, name)
	if err != nil {
		return "", err
	}
	var req Request
	if err := json.Unmarshal([]byte(row.Request), &req); err != nil {
		return "", err
	}
	b, members, refusal := s.plan(ctx, req)
	if refusal != nil && !errors.Is(refusal, fault.Invalid) && !errors.Is(refusal, fault.NotFound) {
		return "", refusal
	}
	b.Schedule = name
	ctx = audit.WithOrigin(ctx, audit.OfSchedule(name))
	row, err = s.Store.ChangeSchedule(ctx, name, func(tx *store.Store, row *run.Schedule) error {
		if row.Paused || row.LastDue == due {
			return nil
		}
		row.LastDue = due
		row.LastAt = run.Now()
		last, err := tx.Batch(ctx, row.LastBatch)
		switch {
		case err != nil && !errors.Is(err, fault.NotFound):
			return err
		case err == nil && last.Open():
			row.LastNote = "its batch " + last.ID + " was still " + string(last.State)
		case refusal != nil:
			row.LastNote = refusal.Error()
		default:
			row.LastNote = ""
			row.LastBatch = b.ID
			b.StartedAt = run.Now() // The last batch may have ended since this one was planned.
			return tx.AddBatch(ctx, b, members)
		}
		return nil
	})
	if err != nil || row.LastDue != due {
		return "", err
	}
	if row.LastNote != "" {
		s.Log.Warn("a schedule started no batch", "schedule", name, "reason", row.LastNote)
		return "", nil
	}
	s.Outbox.SendBatch(row.LastBatch)
	return row.LastBatch, nil
}
