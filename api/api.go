// Package api is what the two HTTP APIs share: routing, access, the audit trail, limits, errors and health.
package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"muster/internal/auth"
	"muster/internal/platform/fault"
	"muster/internal/platform/secret"
)

// Dialect is what differs between the two APIs.
type Dialect interface {
	// Name labels the API's metrics.
	Name() string
	// Negotiate reads the requested version and writes the version headers.
	Negotiate(c *gin.Context) error
	// ErrorBody is the JSON body of a failure.
	ErrorBody(status int, message string) any
	// Canonical returns the path that a route is registered under.
	Canonical(path string) string
}

var statuses = map[fault.Kind]int{
	fault.Invalid:      http.StatusBadRequest,
	fault.Unauthorized: http.StatusUnauthorized,
	fault.Forbidden:    http.StatusForbidden,
	fault.NotFound:     http.StatusNotFound,
	fault.NotAllowed:   http.StatusMethodNotAllowed,
	fault.Unsupported:  http.StatusNotAcceptable,
	fault.Conflict:     http.StatusConflict,
	fault.Locked:       http.StatusConflict,
	fault.TooLarge:     http.StatusRequestEntityTooLarge,
	fault.Unavailable:  http.StatusServiceUnavailable,
	fault.Denied:       http.StatusServiceUnavailable,
	fault.Internal:     http.StatusInternalServerError,
}

var requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name:    "muster_http_request_seconds",
	Help:    "How long requests took, by route and status.",
	Buckets: []float64{0.005, 0.025, 0.1, 0.5, 1, 5, 30},
}, []string{"api", "method", "route", "status"})

type router struct {
	dialect Dialect
	auth    auth.Strategy
	log     *slog.Logger
}

// NewHandler serves routes in a dialect.
func NewHandler(dialect Dialect, strategy auth.Strategy, log *slog.Logger, routes []Route) http.Handler {
	r := router{dialect: dialect, auth: strategy, log: log}
	gin.SetMode(gin.ReleaseMode)
	engine := gin.New()
	engine.RedirectTrailingSlash = false
	engine.HandleMethodNotAllowed = true
	for _, route := range routes {
		engine.Handle(route.Method, route.Path, r.serve(route))
	}
	engine.NoRoute(r.serve(Route{Needs: auth.Anyone, Handle: unknownPath}))
	engine.NoMethod(r.serve(Route{Needs: auth.Anyone, Handle: r.wrongMethod}))
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/" {
			req.URL.Path = dialect.Canonical(strings.TrimSuffix(req.URL.Path, "/"))
		}
		engine.ServeHTTP(w, req)
	})
}

func unknownPath(c *gin.Context) error {
	return fault.NotFound.Errorf("there is no %.200s here", c.Request.URL.Path)
}

func (r router) wrongMethod(c *gin.Context) error {
	message := "this path takes only " + c.Writer.Header().Get("Allow")
	c.JSON(http.StatusMethodNotAllowed, r.dialect.ErrorBody(http.StatusMethodNotAllowed, message))
	return nil
}

func (r router) serve(route Route) gin.HandlerFunc {
	return func(c *gin.Context) {
		began := time.Now()
		if err := r.handle(c, route); err != nil {
			r.fail(c, route, err)
		}
		status := strconv.Itoa(c.Writer.Status())
		histogram := requestSeconds.WithLabelValues(r.dialect.Name(), route.Method, route.Path, status)
		histogram.Observe(time.Since(began).Seconds())
	}
}

func (r router) handle(c *gin.Context, route Route) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	if err := r.dialect.Negotiate(c); err != nil {
		return err
	}
	if err := checkQuery(c); err != nil {
		return err
	}
	if err := r.admit(c, route); err != nil {
		return err
	}
	return route.Handle(c)
}

// fail turns an error into a reply. It is the one place where an error gets its HTTP status.
func (r router) fail(c *gin.Context, route Route, err error) {
	kind := fault.KindOf(err)
	message := secret.MaskText(err.Error())
	switch {
	case errors.Is(err, context.Canceled) && c.Request.Context().Err() != nil:
		kind = fault.Unavailable // The caller has disconnected, which is not worth logging.
	case kind == fault.Internal:
		r.log.Error("request failed", "method", c.Request.Method, "route", c.FullPath(), "error", message)
		message = "internal error; the service's log has the cause"
	case kind == fault.Unauthorized:
		c.Header("WWW-Authenticate", r.auth.Challenge())
	}
	if errors.As(err, new(unreadBody)) {
		c.Header("Connection", "close") // Otherwise net/http reads the rest of the body before it answers.
	}
	switch {
	case c.Writer.Written():
	case route.ShowError != nil:
		route.ShowError(c, statuses[kind], message)
	default:
		c.JSON(statuses[kind], r.dialect.ErrorBody(statuses[kind], message))
	}
}
