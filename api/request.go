package api

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api/client"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// Link is a reference in a reply.
type Link = client.Link

// BaseURL is the API's root as the caller sees it, behind a proxy too.
func BaseURL(c *gin.Context) string {
	scheme := "http"
	if c.Request.TLS != nil {
		scheme = "https"
	}
	host := cmp.Or(forwarded(c, "Host"), c.Request.Host)
	if port := forwarded(c, "Port"); port != "" {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		host = net.JoinHostPort(strings.Trim(host, "[]"), port)
	}
	scheme = cmp.Or(forwarded(c, "Proto"), scheme)
	prefix := strings.TrimSuffix(forwarded(c, "Prefix"), "/")
	return scheme + "://" + host + prefix
}

// forwarded returns the last value of an X-Forwarded header, which is the nearest proxy's.
func forwarded(c *gin.Context, name string) string {
	values := strings.Join(c.Request.Header.Values("X-Forwarded-"+name), ",")
	last := values[strings.LastIndex(values, ",")+1:]
	return strings.TrimSpace(last)
}

// Caller is the address that a request came from. Only show it, and never trust it: a proxy's header can be forged.
func Caller(c *gin.Context) string { return c.ClientIP() }

// maxQueryValue leaves room for the longest real value, an agent's list of a thousand MACs.
const maxQueryValue = 32 << 10

func checkQuery(c *gin.Context) error {
	if len(c.Request.URL.RawQuery) <= maxQueryValue {
		return nil
	}
	for name, values := range c.Request.URL.Query() {
		if len(strings.Join(values, ",")) > maxQueryValue {
			return fault.Invalid.Errorf("the query parameter %.64q is longer than the limit of %d KiB", name, maxQueryValue>>10)
		}
	}
	return nil
}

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
const MaxPage = client.MaxPage

// QuerySource reads the parameter source, which is run.BestSource if it is absent.
func QuerySource(c *gin.Context) (run.Source, error) {
	source := run.Source(c.Query("source"))
	if source != run.BestSource && !slices.Contains(run.Sources, source) {
		return "", fault.Invalid.Errorf("source is %.40q; it must be ramdisk or bmc", source)
	}
	return source, nil
}

// QueryLimit reads the size of a page. As in ironic-inspector, no limit or 0 means MaxPage.
func QueryLimit(c *gin.Context) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(c.Query("limit"), "0"))
	valid := err == nil && limit >= 0 && limit <= MaxPage
	if !valid {
		return 0, fault.Invalid.Errorf("limit must be a number from 0 to %d", MaxPage)
	}
	return cmp.Or(limit, MaxPage), nil
}

// QueryPage reads which page of nodes or runs is wanted. The marker is the UUID of the last node of the page before.
func QueryPage(c *gin.Context) (marker string, limit int, err error) {
	limit, err = QueryLimit(c)
	if err != nil {
		return "", 0, err
	}
	marker, ok := node.ParseUUID(c.Query("marker"))
	if !ok && c.Query("marker") != "" {
		return "", 0, fault.Invalid.Errorf("marker must be the UUID of the last node seen")
	}
	return marker, limit, nil
}

// QueryList reads a parameter that may be repeated and may hold values with commas between them.
func QueryList(c *gin.Context, name string) []string {
	var values []string
	for _, text := range c.QueryArray(name) {
		values = append(values, strings.Split(text, ",")...)
	}
	return values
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
	return Version{Major: major, Minor: minor}, true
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
