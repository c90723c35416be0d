package introspection

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection"
	"muster/internal/inspection/history"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Inspections serves version discovery, the ramdisk's callback, and the routes that start, abort and show runs.
type Inspections struct {
	Service *inspection.Service
	History *history.Service
	Store   RunLister
	Spool   *api.Spool
}

// RunLister reads a page of the nodes' latest runs, and how far their tests are.
type RunLister interface {
	LatestRuns(ctx context.Context, states []run.State, marker string, limit int) ([]run.Run, error)
	TestsUnderWay(ctx context.Context, runs []run.Run) (map[string]run.Testing, error)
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
		api.Get(node+"/data", auth.Viewer, h.data),
		api.Get(node+"/data/unprocessed", auth.Viewer, h.unprocessed),
		api.Post(node+"/data/unprocessed", auth.Admin, h.reapply),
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
	latest, err := h.Service.Abort(c.Request.Context(), c.Param("node"))
	reason := inspection.WhyNotAborted(latest)
	return api.Reply(c, http.StatusAccepted, client.AbortReply{Aborted: reason == "", State: latest.State, Reason: reason}, err)
}

func (h Inspections) report(c *gin.Context) error {
	return h.Spool.WithBody(c, func(body []byte) error {
		callback := inspection.Callback{Body: body, NodeUUID: c.Query("node_uuid"), From: api.Caller(c)}
		receipt, err := h.Service.Report(c.Request.Context(), callback)
		if errors.Is(err, inspection.ErrRefused) {
			return fault.Invalid.Wrap(err) // ironic-inspector answers a refused report with 400.
		}
		return api.ReplyToRamdisk(c, receipt, err)
	})
}

func (h Inspections) reapply(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	return h.Spool.WithBody(c, func(body []byte) error {
		_, err := h.Service.Reapply(c.Request.Context(), c.Param("node"), source, bytes.TrimSpace(body))
		return accepted(c, err)
	})
}

func (h Inspections) data(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	data, err := h.History.LegacyData(c.Request.Context(), c.Param("node"), source)
	if err == nil && api.Role(c) != auth.Admin {
		// Reports are stored without the ramdisk's logs, but data from ironic-inspector is kept as it came.
		data, _, err = inventory.SplitLogs(data)
	}
	return api.Reply(c, http.StatusOK, data, err)
}

func (h Inspections) unprocessed(c *gin.Context) error {
	source, err := api.QuerySource(c)
	if err != nil {
		return err
	}
	body, err := h.History.Unprocessed(c.Request.Context(), c.Param("node"), source)
	if err != nil {
		return err
	}
	c.Data(http.StatusOK, "application/json", body)
	return nil
}
