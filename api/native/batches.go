package native

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/batch"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// Batches starts and steers batches.
type Batches struct {
	Service *batch.Service
	Spool   *api.Spool
}

// Routes returns the routes.
func (h Batches) Routes() []api.Route {
	const one = "/v1/batches/:batch"
	return []api.Route{
		api.Post("/v1/batches", auth.Admin, h.start).AfterUpgrade(),
		api.Get("/v1/batches", auth.Reader, h.list),
		api.Get(one, auth.Reader, h.show),
		api.Get(one+"/members", auth.Reader, h.members),
		api.Post(one+"/pause", auth.Admin, h.steer((*batch.Service).Pause)),
		api.Post(one+"/resume", auth.Admin, h.steer((*batch.Service).Resume)),
		api.Post(one+"/abort", auth.Admin, h.steer((*batch.Service).Abort)),
		api.Post(one+"/retry", auth.Admin, h.retry),
	}
}

func (h Batches) start(c *gin.Context) error {
	var req client.NewBatch
	if err := h.Spool.ReadJSON(c, &req); err != nil {
		return err
	}
	started, err := h.Service.Start(c.Request.Context(), req.Request, req.Guard)
	return api.Reply(c, createdUnless(req.DryRun), started, err)
}

func (h Batches) retry(c *gin.Context) error {
	var guard batch.Guard
	if err := h.Spool.ReadJSON(c, &guard); err != nil {
		return err
	}
	started, err := h.Service.Retry(c.Request.Context(), c.Param("batch"), guard)
	return api.Reply(c, createdUnless(guard.DryRun), started, err)
}

func createdUnless(dryRun bool) int {
	if dryRun {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (h Batches) list(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	batches, err := h.Service.List(c.Request.Context(), limit)
	return api.Reply(c, http.StatusOK, client.BatchList{Batches: batches}, err)
}

func (h Batches) show(c *gin.Context) error {
	details, err := h.Service.Show(c.Request.Context(), c.Param("batch"))
	return api.Reply(c, http.StatusOK, details, err)
}

func (h Batches) members(c *gin.Context) error {
	limit, err := api.QueryLimit(c)
	if err != nil {
		return err
	}
	after, err := strconv.ParseInt(cmp.Or(c.Query("marker"), "0"), 10, 32)
	if err != nil {
		return fault.Invalid.Errorf("marker must be the position of the last member seen")
	}
	state := run.MemberState(c.Query("state"))
	if state != "" && !slices.Contains(run.MemberStates, state) {
		return fault.Invalid.Errorf("state is %.40q; it must be one of %v", state, run.MemberStates)
	}
	members, err := h.Service.Members(c.Request.Context(), c.Param("batch"), state, int(after), limit)
	return api.Reply(c, http.StatusOK, client.MemberList{Members: members}, err)
}

func (h Batches) steer(verb func(*batch.Service, context.Context, string) (batch.Status, error)) api.Handler {
	return func(c *gin.Context) error {
		status, err := verb(h.Service, c.Request.Context(), c.Param("batch"))
		return api.Reply(c, http.StatusOK, status, err)
	}
}
