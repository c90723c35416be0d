package redfish

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
)

// connections is the part of http.Transport that a session uses.
type connections interface {
	http.RoundTripper
	CloseIdleConnections()
}

// transport sends the requests of the gofish library. Left to itself, gofish would use one context
// for the client's whole life, and open a TLS connection for each request, which is slow on a BMC.
type transport struct {
	next    connections
	root    url.URL
	timeout time.Duration

	ctx         context.Context // of the call in progress
	credentials http.Header
	secrets     []string // what an error must not repeat
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	sameOrigin := req.URL.Scheme == t.root.Scheme && req.URL.Host == t.root.Host
	httpsOnSameHost := req.URL.Scheme == "https" && req.URL.Hostname() == t.root.Hostname()
	if !sameOrigin && !httpsOnSameHost {
		return nil, fault.Invalid.Errorf("the BMC at %s redirects to %s, where its credentials are not sent; check driver_info.redfish_address",
			t.root.Host, t.quote(req.URL.Scheme+"://"+req.URL.Host))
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
		return nil, t.explainHeaderLimit(err)
	}
	// Read the body now, since the request's context ends when this function returns.
	defer reply.Body.Close()
	body := new(bufferedBody)
	if err := body.fill(ctx, t.root.Host, reply); err != nil {
		body.Close()
		return nil, err
	}
	buffered := *reply
	buffered.Body = body
	return &buffered, nil
}

// explainHeaderLimit has to search the error's text, as net/http has no value for this error.
func (t *transport) explainHeaderLimit(err error) error {
	if strings.Contains(err.Error(), "server response headers exceeded") {
		return fault.Invalid.Errorf("the headers of the BMC at %s are larger than the limit of %d KiB", t.root.Host, maxHeaderBytes>>10)
	}
	return err
}

func (t *transport) checkRedirect(_ *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fault.Invalid.Errorf("the BMC at %s redirects more than the limit of %d times; check driver_info.redfish_address", t.root.Host, maxRedirects)
	}
	return nil
}

// quote makes text that the BMC sent fit for an error.
func (t *transport) quote(text string) string { return protocol.Quote(text, t.secrets...) }

func (t *transport) send(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	return fence.Send(t.next, req)
}
