package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"muster/internal/platform/fault"
)

var (
	errNotALink     = fault.Invalid.Errorf("the link to it is malformed")
	errOtherHost    = fault.Invalid.Errorf("it is on another host, where no link is followed")
	errNotAResource = fault.Unavailable.Errorf("the reply is not a Redfish resource")
)

// link leads to a resource. In a reply to $expand it holds the resource too.
type link struct {
	target    string
	body      []byte // nil unless it was expanded
	malformed bool
}

func (l *link) UnmarshalJSON(data []byte) error {
	var object struct {
		Target  string `json:"@odata.id"`
		Type    text   `json:"@odata.type"`
		ID      text   `json:"Id"`
		Members present
		Error   present
	}
	switch data[0] {
	case 'n': // null
	case '"':
		_ = json.Unmarshal(data, &l.target)
	case '{':
		l.malformed = json.Unmarshal(data, &object) != nil
		l.target = object.Target
	default:
		l.malformed = true
	}
	// Some BMCs put a name or two beside a link, which does not make it the resource.
	if object.Type != "" && (object.ID != "" || object.Members) && !object.Error {
		l.body = bytes.Clone(data)
	}
	return nil
}

// present is true for a property with any value but null.
type present bool

func (p *present) UnmarshalJSON(data []byte) error {
	*p = string(data) != "null"
	return nil
}

func (l link) told() bool { return l.target != "" || l.malformed }

// address is where a link leads.
type address struct {
	target string // what to ask the BMC for
	path   string // the one spelling by which resources are compared and shown
}

// resolve refuses a link that leads away from the BMC. The address has a path even then, to show.
func (w *walk) resolve(l link) (address, error) {
	shown := address{path: l.target[:min(len(l.target), maxPathLength)]}
	u, err := url.Parse(l.target)
	switch {
	case err != nil, len(l.target) > maxPathLength, u.User != nil:
		return address{}, errNotALink
	case (u.Scheme != "" || u.Host != "") && !w.isOwnHost(u):
		return shown, errOtherHost
	case !strings.HasPrefix(u.Path, "/"), u.Path == "/", strings.HasPrefix(u.Path, "//"), strings.Contains(u.Path, `\`), u.Fragment != "":
		return shown, errNotALink
	}
	// Old iLO ends its links in a slash, and redirects a request without it.
	return address{target: u.RequestURI(), path: strings.TrimRight(u.EscapedPath(), "/")}, nil
}

func (w *walk) isOwnHost(u *url.URL) bool {
	own := &url.URL{Scheme: w.request.Scheme, Host: w.request.Host}
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[cmp.Or(u.Scheme, own.Scheme)])
	}
	return strings.EqualFold(u.Hostname(), own.Hostname()) && port(u) == port(own)
}

// pathOf returns "" for a link that cannot be followed.
func (w *walk) pathOf(l link) string {
	at, err := w.resolve(l)
	if err != nil {
		return ""
	}
	return at.path
}

// resource is what all resources have.
type resource struct {
	path string // by which it was reached

	Self   text `json:"@odata.id"`
	ID     text `json:"Id"`
	Name   text
	Status status
	Error  present
}

func (r *resource) common() *resource { return r }

func (r *resource) isAbsent() bool { return r.Status.State == "Absent" }

// id is the resource's Id, or else the end of its path.
func (r *resource) id() string { return cmp.Or(string(r.ID), lastSegment(r.path)) }

func lastSegment(path string) string { return path[strings.LastIndex(path, "/")+1:] }

// resourcePointer is a pointer to a struct that embeds resource.
type resourcePointer[T any] interface {
	*T
	common() *resource
}

// load returns the resource behind a link.
func load[T any, P resourcePointer[T]](w *walk, l link) (T, error) {
	var nothing T
	at, err := w.resolve(l)
	if err != nil {
		return nothing, err
	}
	if w.resources.Add(1) > maxResources {
		return nothing, pastLimit(maxResources, "resources")
	}
	body := l.body
	if body == nil {
		body, err = w.fetchWithRetry(at.target)
		if err != nil {
			return nothing, err
		}
	}
	return decode[T, P](body, at.path)
}

// decode skips the properties that have the wrong type, but refuses a body that is no resource at all.
func decode[T any, P resourcePointer[T]](body []byte, path string) (T, error) {
	var value, nothing T
	err := json.Unmarshal(body, &value)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return nothing, errNotAResource
	}
	r := P(&value).common()
	if r.Error || r.Self == "" && r.ID == "" && r.Name == "" {
		return nothing, errNotAResource
	}
	r.path = path
	return value, nil
}

// follow returns the resource behind a link, if there is a link. One that fails is noted as unread.
func follow[T any, P resourcePointer[T]](w *walk, l link, t topic) (value T, ok bool) {
	if !l.told() {
		return value, false
	}
	value, err := load[T, P](w, l)
	if err != nil {
		w.noteUnreadLink(t, l, err)
	}
	return value, err == nil
}
