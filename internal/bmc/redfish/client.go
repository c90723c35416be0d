package redfish

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
)

// connections is the part of http.Transport that a client uses.
type connections interface {
	http.RoundTripper
	CloseIdleConnections()
}

// client sends requests to one BMC. Once it has logged in, several goroutines may use it at once.
type client struct {
	connections connections
	root        url.URL
	timeout     time.Duration

	credentials http.Header
	secrets     []string // what an error must not repeat
	hasSession  bool

	// omitEncoding is set once the BMC has refused the Accept-Encoding header.
	omitEncoding atomic.Bool
}

type request struct {
	method  string
	link    string // a path or a URL, as the BMC gave it
	body    []byte
	ifMatch string
	// changesMachine puts the request under the fence, each time that it is sent.
	changesMachine bool
	// sendOnce leaves it to the caller to repeat the request after errConnectionLost.
	sendOnce bool
}

// errConnectionLost marks a request that failed on a reused connection. The BMC may have acted on it.
var errConnectionLost = errors.New("it closed the connection")

// get reads a resource into the fields of a struct, and returns its ETag.
func (c *client) get(ctx context.Context, link string, into any) (etag string, err error) {
	reply, err := c.getObject(ctx, link)
	if err != nil {
		return "", err
	}
	if err := decode(reply.body, into); err != nil {
		return "", c.notRedfish(err)
	}
	return reply.etag(), nil
}

// getObject fails unless the BMC answers with a JSON object.
func (c *client) getObject(ctx context.Context, link string) (reply, error) {
	r, err := c.send(ctx, request{method: http.MethodGet, link: link})
	if err != nil {
		return reply{}, err
	}
	if !r.isObject() {
		return reply{}, c.notRedfish(errors.New("it is not a JSON object"))
	}
	if refused := r.errorInSuccess(); refused != nil && !r.isResource() {
		return reply{}, refused
	}
	return r, nil
}

// send follows redirects. It returns a *refusal for any status but 2xx.
func (c *client) send(ctx context.Context, req request) (reply, error) {
	target := &c.root
	for range maxRedirects + 1 {
		var err error
		target, err = c.resolve(target, req.link)
		if err != nil {
			return reply{}, err
		}
		r, err := c.sendTo(ctx, target, req)
		switch {
		case err != nil:
			return reply{}, err
		case r.isRedirect():
			// The method is kept. A write that became a GET, as in a browser, would seem to succeed.
			req.link = r.header.Get("Location")
		case r.status/100 != 2:
			return reply{}, r.refusal()
		default:
			return r, nil
		}
	}
	return reply{}, protocol.Settings.Mark(fault.Invalid.Errorf(
		"the BMC at %s redirects more than the limit of %d times; check driver_info.redfish_address", c.root.Host, maxRedirects))
}

// resolve turns a link into a URL, unless it leads away from the BMC.
func (c *client) resolve(base *url.URL, link string) (*url.URL, error) {
	target, err := base.Parse(link)
	if err != nil {
		return nil, c.notRedfish(err)
	}
	sameOrigin := target.Scheme == c.root.Scheme && target.Host == c.root.Host
	httpsOnSameHost := target.Scheme == "https" && target.Hostname() == c.root.Hostname()
	if !sameOrigin && !httpsOnSameHost {
		return nil, protocol.Settings.Mark(fault.Invalid.Errorf(
			"the BMC at %s redirects to %s, where its credentials are not sent; check driver_info.redfish_address",
			c.root.Host, c.quote(target.Scheme+"://"+target.Host)))
	}
	return target, nil
}

// sendTo repeats a request that failed for a reason of HTTP alone.
func (c *client) sendTo(ctx context.Context, target *url.URL, req request) (reply, error) {
	namedEncoding := !c.omitEncoding.Load()
	r, err := c.exchange(ctx, target, req)
	if errors.Is(err, errConnectionLost) && !req.sendOnce {
		r, err = c.exchange(ctx, target, req)
	}
	if err == nil && r.status == http.StatusNotAcceptable && namedEncoding {
		c.omitEncoding.Store(true)
		return c.exchange(ctx, target, req)
	}
	return r, err
}

// exchange sends one request and reads its reply, within bmc.timeout.
func (c *client) exchange(callerCtx context.Context, target *url.URL, req request) (reply, error) {
	ctx, cancel := context.WithTimeout(callerCtx, c.timeout)
	defer cancel()
	var reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
	})
	httpReq, err := http.NewRequestWithContext(ctx, req.method, target.String(), bytes.NewReader(req.body))
	if err != nil {
		return reply{}, c.notRedfish(err)
	}
	httpReq.Header = c.headerOf(req)

	r, err := c.roundTrip(httpReq, req.changesMachine)
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil && callerCtx.Err() == nil && !errors.Is(err, fault.ErrOurs):
		return reply{}, protocol.NoRoute.Mark(fault.Unavailable.Errorf(
			"the BMC at %s did not answer within %s (bmc.timeout)", c.root.Host, c.timeout))
	case ctx.Err() == nil && reused.Load() && isHangUp(err):
		c.connections.CloseIdleConnections() // The others are as old as this one.
		return reply{}, c.explainSilence(errConnectionLost)
	default:
		return reply{}, c.explainSilence(err)
	}
}

func (c *client) roundTrip(req *http.Request, fenced bool) (reply, error) {
	var response *http.Response
	var err error
	if fenced {
		response, err = fence.Send(c.connections, req)
	} else {
		response, err = c.connections.RoundTrip(req)
	}
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	return readReply(req.Context(), c.root.Host, response)
}

func (c *client) headerOf(req request) http.Header {
	header := http.Header{
		"Accept":        {"application/json"},
		"OData-Version": {"4.0"}, // in this spelling, since some BMCs mind the case
		"User-Agent":    {"muster"},
	}
	if !c.omitEncoding.Load() {
		header.Set("Accept-Encoding", "identity") // Compression changes the ETag into one that the BMC refuses.
	}
	if req.body != nil {
		header.Set("Content-Type", "application/json")
	}
	if req.ifMatch != "" {
		header.Set("If-Match", req.ifMatch)
	}
	maps.Copy(header, c.credentials)
	return header
}

// quote makes text that the BMC sent fit for an error.
func (c *client) quote(text string) string { return protocol.Quote(text, c.secrets...) }
