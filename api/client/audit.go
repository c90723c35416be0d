package client

import (
	"context"
	"strconv"
	"time"

	"muster/internal/node/audit"
)

// Audit returns the newest entries of the audit trail that match, or with a limit of 0 all. It reads as many pages as that takes.
func (c *Client) Audit(ctx context.Context, q audit.Query) (audit.Page, error) {
	all := audit.Page{Entries: []audit.Entry{}, Next: q.Marker}
	for {
		limit := MaxPage
		if q.Limit > 0 {
			limit = min(q.Limit-len(all.Entries), MaxPage)
		}
		page, err := get[audit.Page](ctx, c, withQuery("/v1/audit", map[string]string{
			"node": q.Node, "user": q.User, "since": timeOrEmpty(q.Since), "until": timeOrEmpty(q.Until),
			"marker": all.Next, "limit": strconv.Itoa(limit), "max_nodes": strconv.Itoa(q.MaxNodes),
		}))
		if err != nil {
			return audit.Page{}, err
		}
		all.Entries = append(all.Entries, page.Entries...)
		all.Next = page.Next
		if page.Next == "" || len(all.Entries) == q.Limit {
			return all, nil
		}
	}
}

func timeOrEmpty(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
