package baremetal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/inspection"
	"muster/internal/platform/fault"
)

// Callback is the part of the API that is served with either registry: version discovery and the ramdisk's callback.
type Callback struct {
	Inspections *inspection.Service
	Agents      Agents
	Spool       *api.Spool
}

// Routes returns the routes.
func (h Callback) Routes() []api.Route {
	return []api.Route{
		api.Get("/", auth.Anyone, root),
		api.Get("/v1", auth.Anyone, v1),
		api.Post("/v1/continue_inspection", auth.Anyone, h.continueInspection),
	}
}

func (h Callback) continueInspection(c *gin.Context) error {
	// ironic-python-agent sends no version, and expects the reply that ironic-inspector gives.
	wantsInspectorReply := api.Minor(c) == oldest.Minor && c.Query("node_uuid") == ""
	if !wantsInspectorReply && api.Minor(c) < lookupReplySince {
		return fault.NotFound.Errorf("call continue_inspection with no version and no node_uuid, or with version 1.%d", lookupReplySince)
	}
	return h.Spool.WithBody(c, func(body []byte) error {
		callback := inspection.Callback{Body: body, NodeUUID: c.Query("node_uuid"), From: api.Caller(c)}
		receipt, err := h.Inspections.Report(c.Request.Context(), callback)
		if err != nil {
			return err
		}
		if wantsInspectorReply || receipt.Tests != nil {
			return api.ReplyToRamdisk(c, receipt, nil)
		}
		return lookupReply(c, h.Agents, http.StatusAccepted, receipt.NodeUUID)
	})
}
