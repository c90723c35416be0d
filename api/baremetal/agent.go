package baremetal

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/inspection"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/registry/builtin"
)

// The routes of the ramdisk's agent. All are open to anyone.

func (h API) continueInspection(c *gin.Context) error {
	// The agent sends no version, and gets ironic-inspector's reply.
	asAgent := api.Minor(c) == oldest.Minor && c.Query("node_uuid") == ""
	if !asAgent && api.Minor(c) < lookupReplySince {
		return fault.NotFound.Errorf("call continue_inspection with no version and no node_uuid, or with version 1.%d", lookupReplySince)
	}
	return h.Spool.WithBody(c, func(body []byte) error {
		uuid, err := h.Inspections.Report(c.Request.Context(), inspection.Callback{Body: body, NodeUUID: c.Query("node_uuid"), From: api.Caller(c)})
		if err != nil || asAgent {
			return api.Reply(c, http.StatusAccepted, gin.H{"uuid": uuid}, err)
		}
		return h.lookupReply(c, http.StatusAccepted, uuid)
	})
}

func (h API) lookup(c *gin.Context) error {
	uuid, ok := node.ParseUUID(c.Query("node_uuid"))
	if !ok && c.Query("node_uuid") != "" {
		return fault.Invalid.Errorf("node_uuid is not a UUID")
	}
	var macs []string
	for text := range strings.SplitSeq(c.Query("addresses"), ",") {
		if mac, ok := node.ParseMAC(text); ok && len(macs) < api.MaxPage {
			macs = append(macs, mac)
		}
	}
	if uuid == "" && macs == nil {
		return fault.Invalid.Errorf("give node_uuid, or at least one valid MAC in addresses")
	}
	uuid, err := h.Registry.FindForAgent(c.Request.Context(), uuid, macs)
	if err != nil {
		return err
	}
	return h.lookupReply(c, http.StatusOK, uuid)
}

const heartbeatTimeoutSeconds = 300

func (h API) lookupReply(c *gin.Context, status int, uuid string) (err error) {
	n, token := node.Node{UUID: uuid}, secret.Masked
	switch {
	case h.Registry == nil: // Ironic issues the tokens
	case api.Minor(c) >= tokenSince:
		n, token, err = h.Registry.IssueAgentToken(c.Request.Context(), uuid)
	default:
		n, err = h.Registry.Node(c.Request.Context(), uuid)
	}
	if err != nil {
		return err
	}
	return api.Reply(c, status, gin.H{
		"node":   narrow(nodeDocument(c, n), []string{"uuid", "properties", "instance_info", "driver_internal_info"}),
		"config": gin.H{"heartbeat_timeout": heartbeatTimeoutSeconds, "agent_token": token, "agent_token_required": true},
	}, nil)
}

func (h API) heartbeat(c *gin.Context) error {
	// Agents add keys from release to release.
	var req jsondoc.Object
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	text := func(key string) string {
		value, _ := req[key].(string)
		return value[:min(len(value), 255)]
	}
	beat := builtin.Heartbeat{CallbackURL: text("callback_url"), Version: text("agent_version"), Token: text("agent_token")}
	if callback, err := url.Parse(beat.CallbackURL); err != nil || callback.Host == "" {
		return fault.Invalid.Errorf("callback_url must be a URL")
	}
	if beat.Version == "" && text("agent_status") == "" {
		return fault.Invalid.Errorf("agent_version is missing")
	}
	return api.Reply(c, http.StatusAccepted, nil, h.Registry.Heartbeat(c.Request.Context(), c.Param("node"), beat))
}
