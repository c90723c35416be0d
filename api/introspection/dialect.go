// Package introspection serves ironic-inspector's API, and Muster's own routes beside it.
package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/platform/fault"
)

var (
	oldest = api.Version{Major: 1, Minor: 0}
	newest = api.Version{Major: 1, Minor: 18}
)

const headerPrefix = "X-OpenStack-Ironic-Inspector-API-"

// Dialect is ironic-inspector's way with versions and errors. Features are not gated
// on the version, since its CLI announces 1.0 and uses them all.
type Dialect struct{}

// Name implements api.Dialect.
func (Dialect) Name() string { return "introspection" }

// Canonical implements api.Dialect.
func (Dialect) Canonical(path string) string { return path }

// Negotiate implements api.Dialect.
func (Dialect) Negotiate(c *gin.Context) error {
	c.Header(headerPrefix+"Minimum-Version", oldest.String())
	c.Header(headerPrefix+"Maximum-Version", newest.String())
	version := newest
	if asked := c.Request.Header.Values(headerPrefix + "Version"); len(asked) > 0 {
		var ok bool
		if version, ok = api.ParseVersion(asked[0], newest); !ok {
			return fault.Invalid.Errorf("malformed API version %.40q; write X.Y or latest", asked[0])
		}
	}
	if !version.Within(oldest, newest) {
		return fault.Unsupported.Errorf("Unsupported API version %s, supported range is %s to %s", version, oldest, newest)
	}
	api.SetMinor(c, version)
	return nil
}

// ErrorBody implements api.Dialect.
func (Dialect) ErrorBody(_ int, message string) any {
	return gin.H{"error": gin.H{"message": message}}
}

func selfLink(href string) []api.Link { return []api.Link{{Href: href, Rel: "self"}} }

func versions(c *gin.Context) error {
	c.JSON(http.StatusOK, gin.H{"versions": []gin.H{{"id": newest.String(), "status": "CURRENT", "links": selfLink(api.BaseURL(c) + "/v1")}}})
	return nil
}

func resources(c *gin.Context) error {
	var list []gin.H
	for _, name := range []string{"continue", "introspection", "rules"} {
		list = append(list, gin.H{"name": name, "links": selfLink(api.BaseURL(c) + "/v1/" + name)})
	}
	c.JSON(http.StatusOK, gin.H{"resources": list})
	return nil
}
