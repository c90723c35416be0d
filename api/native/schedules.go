package native

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/auth"
	"muster/internal/inspection/batch"
)

// Schedules repeats batches.
type Schedules struct{ Service *batch.Service }

// Routes returns the routes.
func (h Schedules) Routes() []api.Route {
	const one = "/v1/schedules/:schedule"
	return []api.Route{
		api.Post("/v1/schedules", auth.Admin, h.add).AfterUpgrade(),
		api.Get("/v1/schedules", auth.Reader, h.list),
		api.Post(one+"/pause", auth.Admin, h.setPaused(true)),
		api.Post(one+"/resume", auth.Admin, h.setPaused(false)),
		api.Delete(one, auth.Admin, h.delete),
	}
}

func (h Schedules) add(c *gin.Context) error {
	var req batch.NewSchedule
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	added, err := h.Service.AddSchedule(c.Request.Context(), req)
	return api.Reply(c, http.StatusCreated, added, err)
}

func (h Schedules) list(c *gin.Context) error {
	schedules, err := h.Service.Schedules(c.Request.Context())
	return api.Reply(c, http.StatusOK, client.ScheduleList{Schedules: schedules}, err)
}

func (h Schedules) setPaused(paused bool) api.Handler {
	return func(c *gin.Context) error {
		schedule, err := h.Service.PauseSchedule(c.Request.Context(), c.Param("schedule"), paused)
		return api.Reply(c, http.StatusOK, schedule, err)
	}
}

func (h Schedules) delete(c *gin.Context) error {
	return api.Reply(c, http.StatusNoContent, nil, h.Service.DeleteSchedule(c.Request.Context(), c.Param("schedule")))
}
