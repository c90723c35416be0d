package api

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
)

// Link is a reference in a reply.
type Link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

// BaseURL is the API's root as the caller sees it, behind a proxy too.
func BaseURL(c *gin.Context) string {
	forwarded := func(name string) string {
		values := strings.Join(c.Request.Header.Values("X-Forwarded-"+name), ",")
		return strings.TrimSpace(values[strings.LastIndex(values, ",")+1:])
	}
	scheme := "http"
	if c.Request.TLS != nil {
		scheme = "https"
	}
	host := cmp.Or(forwarded("Host"), c.Request.Host)
	if port := forwarded("Port"); port != "" {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		host = net.JoinHostPort(strings.Trim(host, "[]"), port)
	}
	return cmp.Or(forwarded("Proto"), scheme) + "://" + host + strings.TrimSuffix(forwarded("Prefix"), "/")
}

// Caller is the address that a request came from, for the operator's eyes only: a proxy's header can be forged.
func Caller(c *gin.Context) string { return c.ClientIP() }

// QueryBool reads a boolean query parameter.
func QueryBool(c *gin.Context, name string, absent bool) (bool, error) {
	text, given := c.GetQuery(name)
	if !given {
		return absent, nil
	}
	value, ok := jsondoc.ParseBool(text)
	if !ok {
		return false, fault.Invalid.Errorf("Invalid boolean value for %s: %.64q", name, text)
	}
	return value, nil
}

// MaxPage is the most items in one page of any list.
const MaxPage = 1000

// QueryLimit reads the size of a page, as the introspection API has it: absent or 0 is the most.
func QueryLimit(c *gin.Context) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(c.Query("limit"), "0"))
	if err != nil || limit < 0 || limit > MaxPage {
		return 0, fault.Invalid.Errorf("limit must be a number from 0 to %d", MaxPage)
	}
	return cmp.Or(limit, MaxPage), nil
}

// Version is an API version.
type Version struct{ Major, Minor int }

var versionPattern = regexp.MustCompile(`^(\d{1,9})\.(\d{1,9})$`)

// ParseVersion reads "1.18", or "latest".
func ParseVersion(text string, latest Version) (Version, bool) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "latest") {
		return latest, true
	}
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return Version{}, false
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	return Version{major, minor}, true
}

// Within reports whether v lies in a range of one major version.
func (v Version) Within(oldest, newest Version) bool {
	return v.Major == newest.Major && v.Minor >= oldest.Minor && v.Minor <= newest.Minor
}

func (v Version) String() string { return strconv.Itoa(v.Major) + "." + strconv.Itoa(v.Minor) }

const minorKey = "minor version"

// SetMinor records the version that a request negotiated.
func SetMinor(c *gin.Context, v Version) { c.Set(minorKey, v.Minor) }

// Minor returns the N of the request's version 1.N.
func Minor(c *gin.Context) int { return c.GetInt(minorKey) }
