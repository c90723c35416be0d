package introspection

import (
	"bytes"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Inspections serves discovery, the callback and all under /v1/introspection that a run produces.
type Inspections struct {
	Service *inspection.Service
	History *history.Service
	Store   *store.Store
	Spool   *api.Spool
}

// Routes returns the routes.
func (h Inspections) Routes() []api.Route {
	const node = "/v1/introspection/:node"
	return []api.Route{
		api.Get("/", auth.Anyone, versions),
		api.Get("/v1", auth.Anyone, resources),
		api.Post("/v1/continue", auth.Anyone, h.report),
		api.Get("/v1/introspection", auth.Reader, h.list),
		api.Post(node, auth.Admin, h.start),
		api.Get(node, auth.Reader, h.status),
		api.Post(node+"/abort", auth.Admin, h.abort),
		api.Get(node+"/data", auth.Admin, h.data),
		api.Get(node+"/data/unprocessed", auth.Admin, h.unprocessed),
		api.Post(node+"/data/unprocessed", auth.Admin, h.reapply),
		api.Get(node+"/logs", auth.Admin, h.logs),
		api.Get(node+"/timeline", auth.Reader, h.timeline),
		api.Get("/v1/refused", auth.Reader, h.refused),
	}
}

func accepted(c *gin.Context, err error) error {
	return api.Reply(c, http.StatusAccepted, struct{}{}, err)
}

func (h Inspections) start(c *gin.Context) error {
	manageBoot, err := api.QueryBool(c, "manage_boot", true)
	if err != nil {
		return err
	}
	_, err = h.Service.Start(c.Request.Context(), inspection.Start{Node: c.Param("node"), ManageBoot: manageBoot})
	return accepted(c, err)
}

func (h Inspections) abort(c *gin.Context) error {
	_, err := h.Service.Abort(c.Request.Context(), c.Param("node"))
	return accepted(c, err)
}

func (h Inspections) report(c *gin.Context) error {
	return h.Spool.WithBody(c, func(body []byte) error {
		uuid, err := h.Service.Report(c.Request.Context(), inspection.Callback{Body: body, NodeUUID: c.Query("node_uuid"), From: api.Caller(c)})
		if errors.Is(err, inspection.ErrRefused) {
			return fault.Invalid.Wrap(err) // this API has always said 400
		}
		return api.Reply(c, http.StatusAccepted, gin.H{"uuid": uuid}, err)
	})
}

func (h Inspections) reapply(c *gin.Context) error {
	return h.Spool.WithBody(c, func(body []byte) error {
		_, err := h.Service.Reapply(c.Request.Context(), c.Param("node"), bytes.TrimSpace(body))
		return accepted(c, err)
	})
}

func (h Inspections) data(c *gin.Context) error {
	data, err := h.History.LegacyData(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, data, err)
}

func (h Inspections) unprocessed(c *gin.Context) error {
	body, err := h.History.Unprocessed(c.Request.Context(), c.Param("node"))
	if err == nil {
		c.Data(http.StatusOK, "application/json", body)
	}
	return err
}

func (h Inspections) logs(c *gin.Context) error {
	archive, err := h.History.RamdiskLogs(c.Request.Context(), c.Param("node"))
	if err == nil {
		c.Header("Content-Disposition", `attachment; filename="ramdisk-logs.tar.gz"`)
		c.Data(http.StatusOK, "application/gzip", archive)
	}
	return err
}

func (h Inspections) timeline(c *gin.Context) error {
	timeline, err := h.History.Timeline(c.Request.Context(), c.Param("node"), c.Query("run"))
	return api.Reply(c, http.StatusOK, timeline, err)
}

// RefusedList is the reply of /v1/refused.
type RefusedList struct {
	Refused []run.Refusal `json:"refused"`
}

func (h Inspections) refused(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	refusals, err := h.Store.Refusals(c.Request.Context(), 0, limit)
	return api.Reply(c, http.StatusOK, RefusedList{refusals}, err)
}
