package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"muster/internal/hardware/health"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Status is a node's latest run, as ironic-inspector shows it.
type Status struct {
	UUID       string    `json:"uuid"`
	State      run.State `json:"state"`
	Finished   bool      `json:"finished"`
	Error      *string   `json:"error"`
	StartedAt  string    `json:"started_at"`
	FinishedAt *string   `json:"finished_at"`
	Links      []Link    `json:"links"`
	// Progress is set while the machine runs tests.
	Progress *TestProgress `json:"progress,omitempty"`
}

// Statuses returns the latest runs that are in one of the states, or all if no state is given. It reads every page.
func (c *Client) Statuses(ctx context.Context, states ...run.State) ([]Status, error) {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = string(state)
	}
	parameters := map[string]string{"state": strings.Join(names, ",")}
	all := []Status{}
	for {
		page, err := get[StatusList](ctx, c, withQuery("/v1/introspection", parameters))
		if err != nil {
			return nil, err
		}
		all = append(all, page.Introspection...)
		if len(page.Introspection) < MaxPage {
			return all, nil
		}
		parameters["marker"] = all[len(all)-1].UUID
	}
}

// Data returns a node's processed report, as JSON in ironic-inspector's format.
func (c *Client) Data(ctx context.Context, ident string, source run.Source) ([]byte, error) {
	return c.send(ctx, http.MethodGet, withSource(inspectionPath(ident)+"/data", source), nil)
}

// StatusList is a page of statuses.
type StatusList struct {
	Introspection []Status `json:"introspection"`
}

// TimeLayout is UTC without a zone, which is what clients parse.
const TimeLayout = "2006-01-02T15:04:05.000000"

// StatusOf returns the status of a run. The error shows only once the run has ended, since Ironic acts on it at once.
func StatusOf(r run.Run, baseURL string) Status {
	status := Status{
		UUID:      r.NodeUUID,
		State:     r.State,
		Finished:  !r.Open(),
		StartedAt: r.StartedAt.Time().Format(TimeLayout),
		Links:     SelfLink(baseURL + "/v1/introspection/" + r.NodeUUID),
	}
	if status.Finished {
		status.FinishedAt = new(r.FinishedAt.Time().Format(TimeLayout))
	}
	if r.State == run.Errored {
		status.Error = &r.Error
	}
	return status
}

// ParseStates reads the names of states, and skips empty and repeated ones.
func ParseStates(names []string) ([]run.State, error) {
	var states []run.State
	for _, name := range names {
		state := run.State(strings.TrimSpace(name))
		if state == "" || slices.Contains(states, state) {
			continue
		}
		if !slices.Contains(run.States, state) {
			return nil, fault.Invalid.Errorf("%.40q is not a state; use any of %v", state, run.States)
		}
		states = append(states, state)
	}
	return states, nil
}

// ReportReply names the node that a report was accepted for.
type ReportReply struct {
	UUID string `json:"uuid"`
	// Tests is set in a reply of 200: the report was not kept, and the ramdisk is to test the machine first.
	Tests *health.Order `json:"tests,omitempty"`
}

// StartOptions say how to inspect a node.
type StartOptions struct {
	// CallerBoots says that the caller boots the machine, and Muster only waits for its report.
	CallerBoots bool
}

// inspectionPath is the path of a node's status. An ident is a node's name or UUID.
func inspectionPath(ident string) string {
	return "/v1/introspection/" + url.PathEscape(ident)
}

func withSource(path string, source run.Source) string {
	return withQuery(path, map[string]string{"source": string(source)})
}

// Start starts an inspection.
func (c *Client) Start(ctx context.Context, ident string, options StartOptions) error {
	path := inspectionPath(ident)
	if options.CallerBoots {
		path += "?manage_boot=false"
	}
	return c.do(ctx, http.MethodPost, path)
}

// AbortReply says what an abort did.
type AbortReply struct {
	// Aborted is true if the run is being aborted, by this request or by an earlier one.
	Aborted bool      `json:"aborted"`
	State   run.State `json:"state"`
	// Reason says why the abort had no effect.
	Reason string `json:"reason,omitempty"`
}

// Abort aborts an inspection that is starting or waiting. The first release's reply has no fields.
func (c *Client) Abort(ctx context.Context, ident string) (AbortReply, error) {
	return call[AbortReply](ctx, c, http.MethodPost, inspectionPath(ident)+"/abort", nil)
}

// Reapply processes a node's stored report again.
func (c *Client) Reapply(ctx context.Context, ident string, source run.Source) error {
	return c.do(ctx, http.MethodPost, withSource(inspectionPath(ident)+"/data/unprocessed", source))
}

// Report posts a report, as a ramdisk does.
func (c *Client) Report(ctx context.Context, report []byte) (ReportReply, error) {
	return call[ReportReply](ctx, c, http.MethodPost, "/v1/continue", report)
}

// Status returns the status of a node's latest run.
func (c *Client) Status(ctx context.Context, ident string) (Status, error) {
	return get[Status](ctx, c, inspectionPath(ident))
}
