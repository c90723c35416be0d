// Package introspection serves ironic-inspector's API. Package native adds Muster's own routes to the same port.
package introspection

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/platform/fault"
)

var (
	oldest = api.Version{Major: 1, Minor: 0}
	newest = api.Version{Major: 1, Minor: 18}
)

const headerPrefix = "X-OpenStack-Ironic-Inspector-API-"

// Dialect handles versions and errors as ironic-inspector does. Every feature works at
// every version, since that service's CLI announces 1.0 and uses them all.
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
		version, ok = api.ParseVersion(asked[0], newest)
		if !ok {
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
	return client.ErrorReply{Error: client.ErrorDetail{Message: message}}
}

func versions(c *gin.Context) error {
	current := gin.H{
		"id":     newest.String(),
		"status": "CURRENT",
		"links":  client.SelfLink(api.BaseURL(c) + "/v1"),
	}
	c.JSON(http.StatusOK, gin.H{"versions": []gin.H{current}})
	return nil
}

func resources(c *gin.Context) error {
	var list []gin.H
	for _, name := range []string{"continue", "introspection", "rules"} {
		list = append(list, gin.H{"name": name, "links": client.SelfLink(api.BaseURL(c) + "/v1/" + name)})
	}
	c.JSON(http.StatusOK, gin.H{"resources": list})
	return nil
}
