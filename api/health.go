package api

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/singleflight"

	"muster/internal/auth"
)

// checkLimit is how long /readyz waits for its checks, which run side by side.
const checkLimit = 2 * time.Second

// Health answers /healthz, /readyz and /metrics.
type Health struct {
	// Checks are the peers that this process needs, by name.
	Checks   map[string]func(context.Context) error
	draining atomic.Bool
	running  singleflight.Group
}

// Drain makes /readyz fail from now on.
func (h *Health) Drain() { h.draining.Store(true) }

// Routes returns the routes. The probes are open, as load balancers send no credentials.
func (h *Health) Routes() []Route {
	metrics := promhttp.Handler()
	return []Route{
		Get("/healthz", auth.Anyone, alive),
		Get("/healthcheck", auth.Anyone, alive),
		Get("/readyz", auth.Anyone, h.ready),
		Get("/metrics", auth.Reader, func(c *gin.Context) error {
			metrics.ServeHTTP(c.Writer, c.Request)
			return nil
		}),
	}
}

func alive(c *gin.Context) error {
	c.String(http.StatusOK, "ok\n")
	return nil
}

type readiness struct {
	Ready    bool            `json:"ready"`
	Draining bool            `json:"draining"`
	Checks   map[string]bool `json:"checks"`
}

// ready says which peers answer, but not why they do not: the caller is anonymous.
// ?exclude=temporal lets a load balancer keep an API that can still accept reports.
func (h *Health) ready(c *gin.Context) error {
	draining := h.draining.Load()
	reply := readiness{Ready: !draining, Draining: draining, Checks: map[string]bool{}}
	results := map[string]<-chan singleflight.Result{}
	for name := range h.Checks {
		if c.Query("exclude") != name {
			results[name] = h.start(name)
		}
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), checkLimit)
	defer cancel()
	for name, result := range results {
		reply.Checks[name] = passes(ctx, result)
		if !reply.Checks[name] {
			reply.Ready = false
		}
	}
	status := http.StatusOK
	if !reply.Ready {
		status = http.StatusServiceUnavailable
	}
	c.JSON(status, reply)
	return nil
}

// start begins a check, or joins the one that is running. So anonymous callers cannot multiply the load on a peer.
func (h *Health) start(name string) <-chan singleflight.Result {
	return h.running.DoChan(name, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
		defer cancel()
		return nil, h.Checks[name](ctx)
	})
}

// passes waits for a check until ctx ends. A result that has arrived counts even then.
func passes(ctx context.Context, result <-chan singleflight.Result) bool {
	select {
	case r := <-result:
		return r.Err == nil
	case <-ctx.Done():
		return len(result) > 0 && (<-result).Err == nil
	}
}
