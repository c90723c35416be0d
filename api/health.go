package api

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"muster/internal/auth"
)

// Health answers /healthz, /readyz and /metrics.
type Health struct {
	// Checks are the peers that this process needs, by name.
	Checks   map[string]func(context.Context) error
	draining atomic.Bool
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
	for name, check := range h.Checks {
		if c.Query("exclude") == name {
			continue
		}
		ctx, cancel := context.WithTimeout(c.Request.Context(), 2*time.Second)
		err := check(ctx)
		cancel()
		reply.Checks[name] = err == nil
		if err != nil {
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
