package api

import (
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"muster/internal/auth"
)

// Route is one method on one path.
type Route struct {
	Method string
	Path   string // as Gin writes it: /v1/nodes/:node
	Needs  auth.Role
	Handle Handler
	// NeedsUpgrade keeps a route shut while processes of the previous release may be running.
	NeedsUpgrade bool
	// ShowError writes a failure for a person, in place of the dialect's JSON. It is nil but for pages.
	ShowError func(c *gin.Context, status int, message string)
}

// AfterUpgrade returns the route, shut until `muster migrate --finalize`. It is for a route
// whose work a process of the previous release would misread or undo.
func (r Route) AfterUpgrade() Route {
	r.NeedsUpgrade = true
	return r
}

// Handler serves a request. It returns its error, which is mapped to a status in one place.
type Handler func(*gin.Context) error

// Get, Head, Post, Put, Patch and Delete make a route with that method.
var (
	Get    = withMethod(http.MethodGet)
	Head   = withMethod(http.MethodHead)
	Post   = withMethod(http.MethodPost)
	Put    = withMethod(http.MethodPut)
	Patch  = withMethod(http.MethodPatch)
	Delete = withMethod(http.MethodDelete)
)

func withMethod(method string) func(path string, needs auth.Role, handle Handler) Route {
	return func(path string, needs auth.Role, handle Handler) Route {
		return Route{Method: method, Path: path, Needs: needs, Handle: handle}
	}
}

// Reply returns err if there is one. Otherwise it sends the status, and body as JSON unless that is nil.
func Reply(c *gin.Context, status int, body any, err error) error {
	if err != nil {
		return err
	}
	if body == nil {
		c.Status(status)
		return nil
	}
	c.JSON(status, body)
	return nil
}

// Refusing returns the same routes, each of which only answers with an error.
func Refusing(routes []Route, reason error) []Route {
	refusing := slices.Clone(routes)
	for i := range refusing {
		refusing[i].Handle = func(*gin.Context) error { return reason }
	}
	return refusing
}
