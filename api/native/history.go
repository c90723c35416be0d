package native

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/history"
	"muster/internal/run"
)

// History serves what happened in past runs, and the reports that no run took.
type History struct {
	Service *history.Service
	Store   RefusalLister
}

// RefusalLister reads the newest refused reports.
type RefusalLister interface {
	Refusals(ctx context.Context, since run.Time, limit int) ([]run.Refusal, error)
}

// Routes returns the routes.
func (h History) Routes() []api.Route {
	return []api.Route{
		api.Get("/v1/introspection/:node/timeline", auth.Reader, h.timeline),
		api.Get("/v1/introspection/:node/logs", auth.Admin, h.logs),
		api.Get("/v1/introspection/:node/history", auth.Viewer, h.history),
		api.Get("/v1/introspection/:node/diff", auth.Viewer, h.diff),
		api.Get("/v1/refused", auth.Reader, h.refused),
	}
}

func (h History) timeline(c *gin.Context) error {
	timeline, err := h.Service.Timeline(c.Request.Context(), c.Param("node"), c.Query("run"))
	return api.Reply(c, http.StatusOK, timeline, err)
}

func (h History) logs(c *gin.Context) error {
	archive, err := h.Service.RamdiskLogs(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	c.Header("Content-Disposition", `attachment; filename="ramdisk-logs.tar.gz"`)
	c.Data(http.StatusOK, "application/gzip", archive)
	return nil
}

func (h History) history(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	runs, err := h.Service.History(c.Request.Context(), c.Param("node"), limit)
	return api.Reply(c, http.StatusOK, runs, err)
}

func (h History) diff(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	diff, err := h.Service.Diff(c.Request.Context(), c.Param("node"), history.DiffQuery{From: c.Query("from"), To: c.Query("to"), Source: source})
	return api.Reply(c, http.StatusOK, diff, err)
}

func (h History) refused(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	refusals, err := h.Store.Refusals(c.Request.Context(), 0, limit)
	return api.Reply(c, http.StatusOK, client.RefusedList{Refused: refusals}, err)
}
