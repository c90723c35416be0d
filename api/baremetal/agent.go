package baremetal

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/internal/registry/builtin"
)

// The routes of the ramdisk's agent. All are open to anyone.

func (h API) lookup(c *gin.Context) error {
	// Though it is a GET, a lookup uses up the run's one agent token.
	if err := api.CheckSameSite(c.Request); err != nil {
		return err
	}
	uuid, ok := node.ParseUUID(c.Query("node_uuid"))
	if !ok && c.Query("node_uuid") != "" {
		return fault.Invalid.Errorf("node_uuid is not a UUID")
	}
	var macs []string
	for text := range strings.SplitSeq(c.Query("addresses"), ",") {
		mac, ok := node.ParseMAC(text)
		if ok && len(macs) < api.MaxPage {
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
	return lookupReply(c, h.Registry, http.StatusOK, uuid)
}

const heartbeatTimeoutSeconds = 300

// Agents tells a ramdisk's agent about its node.
type Agents interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	IssueAgentToken(ctx context.Context, nodeUUID string) (n node.Node, token string, err error)
}

// NoTokens is the Agents of a site where another service issues the tokens. It tells only the node's UUID.
type NoTokens struct{}

// Node implements Agents.
func (NoTokens) Node(_ context.Context, uuid string) (node.Node, error) {
	return node.Node{UUID: uuid}, nil
}

// IssueAgentToken implements Agents.
func (NoTokens) IssueAgentToken(_ context.Context, uuid string) (node.Node, string, error) {
	return node.Node{UUID: uuid}, secret.Masked, nil
}

func lookupReply(c *gin.Context, agents Agents, status int, uuid string) error {
	var n node.Node
	var err error
	token := secret.Masked
	if api.Minor(c) >= tokenSince {
		n, token, err = agents.IssueAgentToken(c.Request.Context(), uuid)
	} else {
		n, err = agents.Node(c.Request.Context(), uuid)
	}
	if err != nil {
		return err
	}
	return api.Reply(c, status, gin.H{
		"node":   keepFields(nodeDocument(c, n), []string{"uuid", "properties", "instance_info", "driver_internal_info"}),
		"config": gin.H{"heartbeat_timeout": heartbeatTimeoutSeconds, "agent_token": token, "agent_token_required": true},
	}, nil)
}

func (h API) heartbeat(c *gin.Context) error {
	// Agents add keys from release to release, so unknown ones are allowed.
	var req jsondoc.Object
	if err := api.ReadJSON(c, &req); err != nil {
		return err
	}
	text := func(key string) string {
		value, _ := req[key].(string)
		return value[:min(len(value), 255)]
	}
	beat := builtin.Heartbeat{CallbackURL: text("callback_url"), Version: text("agent_version"), Token: text("agent_token")}
	if !isURL(beat.CallbackURL) {
		return fault.Invalid.Errorf("callback_url must be a URL")
	}
	if beat.Version == "" && text("agent_status") == "" {
		return fault.Invalid.Errorf("agent_version is missing")
	}
	err := h.Registry.Heartbeat(c.Request.Context(), c.Param("node"), beat)
	return api.Reply(c, http.StatusAccepted, nil, err)
}

func isURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != ""
}
