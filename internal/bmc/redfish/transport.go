package redfish

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
)

const maxReplyBytes = 4 << 20

// transport sends the requests of the gofish library. Left to itself, gofish would use one context
// for the client's whole life, and open a TLS connection for each request, which is slow on a BMC.
type transport struct {
	next    *http.Transport
	root    url.URL
	timeout time.Duration

	ctx         context.Context // of the call in progress
	credentials http.Header
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	sameOrigin := req.URL.Scheme == t.root.Scheme && req.URL.Host == t.root.Host
	httpsOnSameHost := req.URL.Scheme == "https" && req.URL.Hostname() == t.root.Hostname()
	if !sameOrigin && !httpsOnSameHost {
		return nil, fault.Invalid.Errorf("the BMC at %s redirects to %s://%s, where its credentials are not sent; check driver_info.redfish_address",
			t.root.Host, req.URL.Scheme, req.URL.Host)
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.timeout)
	defer cancel()
	req = req.Clone(ctx)
	req.Close = false
	for name, values := range t.credentials {
		req.Header[name] = values
	}

	reply, err := t.send(req)
	if err != nil {
		return nil, err
	}
	// Read the body now, since the request's context ends when this function returns.
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	buffered := *reply
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
}

func (t *transport) send(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	return fence.Send(t.next, req)
}
