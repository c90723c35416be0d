package introspection

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Status is a node's latest run, as ironic-inspector shows it.
type Status struct {
	UUID       string     `json:"uuid"`
	State      run.State  `json:"state"`
	Finished   bool       `json:"finished"`
	Error      *string    `json:"error"`
	StartedAt  string     `json:"started_at"`
	FinishedAt *string    `json:"finished_at"`
	Links      []api.Link `json:"links"`
}

// StatusList is a page of statuses.
type StatusList struct {
	Introspection []Status `json:"introspection"`
}

// TimeLayout is UTC without a zone, which is what clients parse.
const TimeLayout = "2006-01-02T15:04:05.000000"

// StatusOf holds the error back until the run has settled, since Ironic acts on it at once.
func StatusOf(r run.Run, baseURL string) Status {
	status := Status{
		UUID: r.NodeUUID, State: r.State, Finished: !r.Open(), StartedAt: r.StartedAt.Time().Format(TimeLayout),
		Links: selfLink(baseURL + "/v1/introspection/" + r.NodeUUID),
	}
	if status.Finished {
		status.FinishedAt = new(r.FinishedAt.Time().Format(TimeLayout))
	}
	if r.State == run.Errored {
		status.Error = &r.Error
	}
	return status
}

func (h Inspections) status(c *gin.Context) error {
	r, err := h.Service.Status(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, StatusOf(r, api.BaseURL(c)), err)
}

func (h Inspections) list(c *gin.Context) error {
	marker, limit, err := QueryPage(c)
	if err != nil {
		return err
	}
	states, err := ParseStates(strings.Split(strings.Join(c.QueryArray("state"), ","), ","))
	if err != nil {
		return err
	}
	runs, err := h.Store.LatestRuns(c.Request.Context(), states, marker, limit)
	list, baseURL := StatusList{make([]Status, len(runs))}, api.BaseURL(c)
	for i, r := range runs {
		list.Introspection[i] = StatusOf(r, baseURL)
	}
	return api.Reply(c, http.StatusOK, list, err)
}

func QueryPage(c *gin.Context) (marker string, limit int, err error) {
	if limit, err = api.QueryLimit(c); err != nil {
		return "", 0, err
	}
	marker, ok := node.ParseUUID(c.Query("marker"))
	if !ok && c.Query("marker") != "" {
		return "", 0, fault.Invalid.Errorf("marker must be the UUID of the last node seen")
	}
	return marker, limit, nil
}

// ParseStates reads the names of states, and skips empty and repeated ones.
func ParseStates(names []string) ([]run.State, error) {
	var states []run.State
	for _, name := range names {
		switch state := run.State(strings.TrimSpace(name)); {
		case state == "" || slices.Contains(states, state):
		case slices.Contains(run.States, state):
			states = append(states, state)
		default:
			return nil, fault.Invalid.Errorf("%.40q is not a state; use any of %v", state, run.States)
		}
	}
	return states, nil
}
