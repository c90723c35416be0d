package ironic

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"muster/internal/config"
	"muster/internal/openstack"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/platform/retry"
)

// The minor versions of the Bare Metal API.
const (
	oldestVersion = 45 // brought reset_interfaces
	firstGuess    = 82
	newestVersion = 95 // brought disable_power_off, the last field that package node knows
)

var callSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name: "muster_ironic_call_seconds", Help: "How long calls to Ironic took, by method and status; 0 is no answer.",
	Buckets: []float64{0.025, 0.1, 0.5, 1, 5, 30},
}, []string{"method", "status"})

// client makes a bounded number of calls at a time.
type client struct {
	service *gophercloud.ServiceClient
	version atomic.Int32
	// Ironic may hold a node's lock until we answer its request, so requests do not queue behind workflows.
	forRequests, forBackground *semaphore.Weighted
}

func newClient(settings config.Ironic) (*client, error) {
	service, err := openstack.NewClient(openstack.Service{Section: "ironic", URL: settings.URL, Version: "v1"}, settings.OpenStack)
	if err != nil {
		return nil, err
	}
	service.HTTPClient.Transport = fencedTransport{next: service.HTTPClient.Transport, endpoint: service.Endpoint}
	c := &client{
		service:       service,
		forRequests:   semaphore.NewWeighted(int64(settings.MaxCalls)),
		forBackground: semaphore.NewWeighted(int64(settings.MaxCalls)),
	}
	c.version.Store(firstGuess)
	return c, nil
}

// fencedTransport sends Ironic a write only on a fresh reading. Keystone's logins pass unchecked.
type fencedTransport struct {
	next     http.RoundTripper
	endpoint string
}

func (t fencedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || !strings.HasPrefix(req.URL.String(), t.endpoint) {
		return t.next.RoundTrip(req)
	}
	return fence.Send(t.next, req)
}

// request is one call to Ironic.
type request struct {
	method, path string // the path is below /v1/
	body, into   any
	bulk         bool // one of many, so it queues with background work even if a request made it
}

// read is a GET that outlasts a brief failure. Ironic never repeats a start that we refuse.
func (c *client) read(ctx context.Context, req request) error {
	req.method = http.MethodGet
	return briefRetries.Do(ctx, func() error { return c.call(ctx, req) }, func(err error) bool { return errors.Is(err, fault.Unavailable) })
}

// write makes one attempt at a change.
func (c *client) write(ctx context.Context, method, path string, body any) error {
	return withoutSecrets(c.call(ctx, request{method: method, path: path, body: body}), body)
}

func (c *client) call(ctx context.Context, req request) error {
	ctx, release, err := c.takePlace(ctx, req)
	if err != nil {
		return err
	}
	defer release()
	spoken := c.version.Load()
	err = c.send(ctx, req)
	// A node that was read at too old a version lacks disable_power_off, and would be switched off.
	lacksFields := req.method == http.MethodGet && spoken < newestVersion && c.version.Load() == newestVersion
	if lacksFields || gophercloud.ResponseCodeIs(err, http.StatusNotAcceptable) {
		err = c.send(ctx, req) // the reply told us which version to speak
	}
	if version := c.version.Load(); version < oldestVersion {
		return fault.Unavailable.Errorf("Ironic's API ends at 1.%d, and Muster needs 1.%d; upgrade Ironic", version, oldestVersion)
	}
	return explain(err)
}

// hasPlace marks the context of a call in flight.
type hasPlace struct{}

// takePlace waits until few enough calls are in flight.
func (c *client) takePlace(ctx context.Context, req request) (_ context.Context, release func(), err error) {
	// A write's fence may read the node. If that queued behind the writes that wait for it, all would wait for ever.
	if ctx.Value(hasPlace{}) != nil {
		return ctx, func() {}, nil
	}
	limit := c.forBackground
	servesRequest := ctx.Value(http.ServerContextKey) != nil
	if servesRequest && !req.bulk {
		limit = c.forRequests
	}
	if err := limit.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, hasPlace{}, true), func() { limit.Release(1) }, nil
}

func (c *client) send(ctx context.Context, req request) error {
	began := time.Now()
	reply, err := c.service.Request(ctx, req.method, c.service.Endpoint+req.path, &gophercloud.RequestOpts{
		JSONBody: req.body, JSONResponse: req.into,
		OkCodes:     []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
		MoreHeaders: map[string]string{"X-OpenStack-Ironic-API-Version": "1." + strconv.Itoa(max(int(c.version.Load()), oldestVersion))},
	})
	status, header := 0, http.Header{}
	if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		status, header = refusal.Actual, refusal.ResponseHeader
	} else if reply != nil {
		status, header = reply.StatusCode, reply.Header
		reply.Body.Close()
	}
	callSeconds.WithLabelValues(req.method, strconv.Itoa(status)).Observe(time.Since(began).Seconds())
	// Every reply names Ironic's newest version, so negotiation needs no call of its own and follows an upgrade.
	newest := header.Get("X-OpenStack-Ironic-API-Maximum-Version")
	if minor, err := strconv.ParseUint(strings.TrimPrefix(newest, "1."), 10, 16); err == nil {
		c.version.Store(int32(min(minor, newestVersion)))
	}
	return err
}

// When these limits pass it is for Temporal to try again, which shows in the timeline.
var (
	briefRetries = retry.Policy{FirstPause: 200 * time.Millisecond, LongestPause: 2 * time.Second, Limit: 3 * time.Second}
	// Ironic holds a node's lock for a whole reboot, and a power step gets few attempts.
	powerRetries = retry.Policy{FirstPause: 200 * time.Millisecond, LongestPause: 4 * time.Second, Limit: 23 * time.Second}
)
