// Package baremetal serves the part of Ironic's API that inspection needs.
package baremetal

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/api/client"
	"muster/internal/platform/fault"
)

var (
	oldest = api.Version{Major: 1, Minor: 1}
	newest = api.Version{Major: 1, Minor: 96}
)

// The versions at which a reply changes. Each field has its own in node.Field.
const (
	enrollSince      = 11 // before, a new node is available
	inspectWaitSince = 39 // before, "inspect wait" shows as "inspecting"
	tokenSince       = 62
	lookupReplySince = 84
	portNamesSince   = 88
	vtepLinkSince    = 90 // before, such a link shows as empty
	plainNamesSince  = 91 // before, a path may end in .json
	nodeIdentSince   = 94
)

const versionHeader = "X-OpenStack-Ironic-API-Version"

// Dialect handles versions, errors and paths as Ironic does.
type Dialect struct{}

// Name implements api.Dialect.
func (Dialect) Name() string { return "baremetal" }

var collections = []string{"nodes", "ports", "drivers", "lookup", "heartbeat", "continue_inspection", "events", "inspection_rules", "shards"}

// Canonical implements api.Dialect. The /v1 prefix is optional.
func (Dialect) Canonical(path string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if slices.Contains(collections, first) {
		return "/v1" + path
	}
	return path
}

// Negotiate implements api.Dialect.
func (Dialect) Negotiate(c *gin.Context) error {
	c.Header("X-OpenStack-Ironic-API-Minimum-Version", oldest.String())
	c.Header("X-OpenStack-Ironic-API-Maximum-Version", newest.String())
	asked := requestedVersion(c)
	version := oldest
	ok := true
	if asked != "" {
		version, ok = api.ParseVersion(asked, newest)
	}
	if !ok || !version.Within(oldest, newest) {
		return fault.Unsupported.Errorf("version %.40q was requested, but this service supports %s to %s", asked, oldest, newest)
	}
	c.Header(versionHeader, version.String())
	api.SetMinor(c, version)
	return nil
}

// requestedVersion reads Ironic's own header, and OpenStack's general one, which wins. It is empty if neither is sent.
func requestedVersion(c *gin.Context) string {
	asked := c.GetHeader(versionHeader)
	entries := strings.Join(c.Request.Header.Values("OpenStack-API-Version"), ",")
	for entry := range strings.SplitSeq(entries, ",") {
		service, version, _ := strings.Cut(strings.TrimSpace(entry), " ")
		if strings.EqualFold(service, "baremetal") {
			asked = version
		}
	}
	return asked
}

// askedForLatest is true for a request that may be from a program which took "latest" to be 1.84.
func askedForLatest(c *gin.Context) bool {
	return strings.EqualFold(strings.TrimSpace(requestedVersion(c)), "latest")
}

// ErrorBody implements api.Dialect. Clients expect JSON inside a string.
func (Dialect) ErrorBody(status int, message string) any {
	code := "Client"
	if status >= http.StatusInternalServerError {
		code = "Server"
	}
	inner, _ := json.Marshal(gin.H{"faultcode": code, "faultstring": message, "debuginfo": nil}) // Encoding strings cannot fail.
	return gin.H{"error_message": string(inner)}
}

func links(c *gin.Context, path string) []api.Link {
	base := api.BaseURL(c)
	return []api.Link{{Href: base + "/v1" + path, Rel: "self"}, {Href: base + path, Rel: "bookmark"}}
}

func versionInfo(c *gin.Context) gin.H {
	return gin.H{
		"id":          "v1",
		"status":      "CURRENT",
		"min_version": oldest.String(),
		"version":     newest.String(),
		"links":       client.SelfLink(api.BaseURL(c) + "/v1/"),
	}
}

func root(c *gin.Context) error {
	version := versionInfo(c)
	return api.Reply(c, http.StatusOK, gin.H{
		"name":            "OpenStack Ironic API",
		"description":     "Muster serves the part of the Bare Metal API that inspection needs.",
		"default_version": version,
		"versions":        []gin.H{version},
	}, nil)
}

func v1(c *gin.Context) error {
	reply := gin.H{
		"id":          "v1",
		"version":     versionInfo(c),
		"links":       client.SelfLink(api.BaseURL(c) + "/v1/"),
		"media_types": gin.H{"base": "application/json", "type": "application/vnd.openstack.ironic.v1+json"},
	}
	for _, name := range collections {
		reply[name] = links(c, "/"+name+"/")
	}
	return api.Reply(c, http.StatusOK, reply, nil)
}
