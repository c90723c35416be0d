package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"muster/internal/inspection/batch"
	"muster/internal/run"
)

// NewBatch asks for a batch.
type NewBatch struct {
	batch.Request
	batch.Guard
}

// BatchList holds the newest batches.
type BatchList struct {
	Batches []batch.Status `json:"batches"`
}

// MemberList is a page of a batch's members.
type MemberList struct {
	Members []batch.Member `json:"members"`
}

// ScheduleList holds all schedules.
type ScheduleList struct {
	Schedules []batch.Schedule `json:"schedules"`
}

func batchPath(id string) string      { return "/v1/batches/" + url.PathEscape(id) }
func schedulePath(name string) string { return "/v1/schedules/" + url.PathEscape(name) }

// StartBatch starts a batch, or with a dry run shows its members.
func (c *Client) StartBatch(ctx context.Context, req batch.Request, guard batch.Guard) (batch.Started, error) {
	return post[batch.Started](ctx, c, "/v1/batches", NewBatch{Request: req, Guard: guard})
}

// RetryBatch is StartBatch for the failed members of an earlier batch.
func (c *Client) RetryBatch(ctx context.Context, id string, guard batch.Guard) (batch.Started, error) {
	return post[batch.Started](ctx, c, batchPath(id)+"/retry", guard)
}

// Batches returns the newest batches.
func (c *Client) Batches(ctx context.Context, limit int) ([]batch.Status, error) {
	list, err := get[BatchList](ctx, c, withQuery("/v1/batches", map[string]string{"limit": strconv.Itoa(limit)}))
	return list.Batches, err
}

// Batch returns one batch.
func (c *Client) Batch(ctx context.Context, id string) (batch.Details, error) {
	return get[batch.Details](ctx, c, batchPath(id))
}

// BatchMembers returns those in one state, or all if that is empty. It reads every page.
func (c *Client) BatchMembers(ctx context.Context, id string, state run.MemberState) ([]batch.Member, error) {
	all := []batch.Member{}
	marker := ""
	for {
		page, err := get[MemberList](ctx, c, withQuery(batchPath(id)+"/members", map[string]string{"state": string(state), "marker": marker}))
		all = append(all, page.Members...)
		if err != nil || len(page.Members) < MaxPage {
			return all, err
		}
		marker = strconv.Itoa(all[len(all)-1].Position)
	}
}

// SteerBatch asks a batch to pause, resume or abort.
func (c *Client) SteerBatch(ctx context.Context, id, verb string) (batch.Status, error) {
	return call[batch.Status](ctx, c, http.MethodPost, batchPath(id)+"/"+verb, nil)
}

// AddSchedule adds a schedule.
func (c *Client) AddSchedule(ctx context.Context, schedule batch.NewSchedule) (batch.Schedule, error) {
	return post[batch.Schedule](ctx, c, "/v1/schedules", schedule)
}

// Schedules returns them all.
func (c *Client) Schedules(ctx context.Context) ([]batch.Schedule, error) {
	list, err := get[ScheduleList](ctx, c, "/v1/schedules")
	return list.Schedules, err
}

// SteerSchedule asks a schedule to pause or resume.
func (c *Client) SteerSchedule(ctx context.Context, name, verb string) (batch.Schedule, error) {
	return call[batch.Schedule](ctx, c, http.MethodPost, schedulePath(name)+"/"+verb, nil)
}

// DeleteSchedule deletes a schedule.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, schedulePath(name))
}
