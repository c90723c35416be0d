package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/registry"
)

// Audit serves the audit trail.
type Audit struct {
	Store interface {
		AuditEntries(ctx context.Context, q audit.Query, holder string) (audit.Page, error)
	}
	Nodes registry.NodeFinder
}

// Routes returns the routes.
func (h Audit) Routes() []api.Route {
	return []api.Route{api.Get("/v1/audit", auth.Admin, h.list)}
}

func (h Audit) list(c *gin.Context) error {
	q, err := readAuditQuery(c)
	if err != nil {
		return err
	}
	holder, err := h.holderOf(c.Request.Context(), q.Node)
	if err != nil {
		return err
	}
	page, err := h.Store.AuditEntries(c.Request.Context(), q, holder)
	return api.Reply(c, http.StatusOK, page, err)
}

// holderOf returns the UUID of the node that has a name now, which the trail may know only by an earlier one.
func (h Audit) holderOf(ctx context.Context, name string) (string, error) {
	if _, isUUID := node.ParseUUID(name); isUUID || name == "" {
		return "", nil
	}
	n, err := h.Nodes.Node(ctx, name)
	if errors.Is(err, fault.NotFound) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot look the name up, so give the node's UUID: %w", err)
	}
	return n.UUID, nil
}

var auditMarker = regexp.MustCompile(`^([0-9a-f]{24})?$`)

func readAuditQuery(c *gin.Context) (q audit.Query, err error) {
	q = audit.Query{Node: c.Query("node"), User: c.Query("user"), Marker: c.Query("marker")}
	if !auditMarker.MatchString(q.Marker) {
		return q, fault.Invalid.Errorf("marker must be the id of the last entry seen")
	}
	maxNodes, err := strconv.ParseUint(cmp.Or(c.Query("max_nodes"), "0"), 10, 31)
	if err != nil {
		return q, fault.Invalid.Errorf("max_nodes must be a number, or 0 for all")
	}
	q.MaxNodes = int(maxNodes)
	var limitErr, sinceErr, untilErr error
	q.Limit, limitErr = api.QueryLimit(c)
	q.Since, sinceErr = queryTime(c, "since")
	q.Until, untilErr = queryTime(c, "until")
	if !q.Until.IsZero() && q.Until.Before(q.Since) {
		return q, fault.Invalid.Errorf("until is before since")
	}
	return q, cmp.Or(limitErr, sinceErr, untilErr)
}

// queryTime returns the zero time for a parameter that is absent.
func queryTime(c *gin.Context, name string) (time.Time, error) {
	text := c.Query(name)
	if text == "" {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, fault.Invalid.Errorf("%s is %.64q; write a time such as 2026-03-01T08:00:00Z", name, text)
	}
	return at, nil
}
