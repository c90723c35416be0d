package redfish

import (
	"context"
	"net/http"
	"time"

	"muster/internal/bmc/redfish/tree"
	"muster/internal/platform/fault"
)

// TreeRequest says where the node's system is, for tree.Read.
func (s *session) TreeRequest(limit time.Duration) tree.Request {
	return tree.Request{Scheme: s.root.Scheme, Host: s.root.Host, System: s.systemPath, Limit: limit}
}

// Get implements tree.BMC. A resource that the account or the licence does not cover is fault.Denied.
func (s *session) Get(ctx context.Context, path string) ([]byte, error) {
	r, err := s.client.getObject(ctx, path)
	if err == nil {
		return r.body, nil
	}
	explained := s.client.explain("show "+s.client.quote(path), err)
	switch status := statusOf(err); {
	case fault.KindOf(explained).Retryable():
		return nil, explained
	case status == http.StatusNotFound && path == s.systemPath:
		return nil, fault.NotFound.Wrap(s.noSuchSystem())
	case status == http.StatusNotFound:
		return nil, fault.NotFound.Wrap(explained)
	case status == http.StatusForbidden:
		return nil, fault.Denied.Wrap(explained)
	default:
		return nil, explained
	}
}
