package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/run"
)

func (h Inspections) status(c *gin.Context) error {
	r, err := h.Service.Status(c.Request.Context(), c.Param("node"))
	if err != nil {
		return err
	}
	statuses, err := h.statusesOf(c, []run.Run{r})
	return api.Reply(c, http.StatusOK, statuses[0], err)
}

func (h Inspections) list(c *gin.Context) error {
	marker, limit, err := api.QueryPage(c)
	if err != nil {
		return err
	}
	states, err := client.ParseStates(api.QueryList(c, "state"))
	if err != nil {
		return err
	}
	runs, err := h.Store.LatestRuns(c.Request.Context(), states, marker, limit)
	if err != nil {
		return err
	}
	statuses, err := h.statusesOf(c, runs)
	return api.Reply(c, http.StatusOK, client.StatusList{Introspection: statuses}, err)
}

// statusesOf returns a status for each run, even with an error.
func (h Inspections) statusesOf(c *gin.Context, runs []run.Run) ([]client.Status, error) {
	tests, err := h.Store.TestsUnderWay(c.Request.Context(), runs)
	baseURL := api.BaseURL(c)
	statuses := make([]client.Status, len(runs))
	for i, r := range runs {
		statuses[i] = client.StatusOf(r, baseURL)
		statuses[i].Progress = client.ProgressOf(tests[r.ID])
	}
	return statuses, err
}
