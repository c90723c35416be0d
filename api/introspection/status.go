package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
)

func (h Inspections) status(c *gin.Context) error {
	r, err := h.Service.Status(c.Request.Context(), c.Param("node"))
	return api.Reply(c, http.StatusOK, client.StatusOf(r, api.BaseURL(c)), err)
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
	baseURL := api.BaseURL(c)
	statuses := make([]client.Status, len(runs))
	for i, r := range runs {
		statuses[i] = client.StatusOf(r, baseURL)
	}
	return api.Reply(c, http.StatusOK, client.StatusList{Introspection: statuses}, nil)
}
