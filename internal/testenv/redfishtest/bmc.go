package redfishtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"muster/internal/platform/jsondoc"
	"muster/internal/sim/expand"
)

// The account of every BMC.
const (
	Username = "recorded-admin"
	Password = "recorded-secret"
)

// Options say how a tree is served.
type Options struct {
	// Expand honours $expand as far as the tree's root offers it. Otherwise the query is ignored.
	Expand bool
}

// Request is one entry in a BMC's log.
type Request struct {
	Method string
	Path   string // without a slash at its end
	Query  string // unescaped
	Body   string // empty for a login
	Status int
}

// BMC is an http.Handler that shows a tree. Its methods may be called at any time.
type BMC struct {
	URL string // empty unless it came from Serve

	tree    Tree
	options Options
	offer   expand.Offer
	logins  string // the path of the collection of sessions

	mu       sync.Mutex
	replies  map[string]reply  // in place of the tree's
	sessions map[string]string // the token of each, by its path
	log      []Request
}

type reply struct {
	status int
	body   []byte
}

// New returns a BMC that does not listen, for a test that calls ServeHTTP itself.
func New(tree Tree, options Options) *BMC {
	var root struct {
		ProtocolFeaturesSupported struct{ ExpandQuery expand.Offer }
		Links                     struct{ Sessions link }
	}
	root.Links.Sessions.Path = rootPath + "/SessionService/Sessions"
	_ = json.Unmarshal(tree[rootPath], &root) // A test may serve a broken root.
	return &BMC{
		tree:     tree,
		options:  options,
		offer:    root.ProtocolFeaturesSupported.ExpandQuery,
		logins:   key(root.Links.Sessions.Path),
		replies:  map[string]reply{},
		sessions: map[string]string{},
	}
}

// Serve shows a tree on a loopback port, by plain HTTP, until the test ends.
func Serve(t testing.TB, tree Tree, options Options) *BMC {
	b := New(tree, options)
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.URL = server.URL
	return b
}

// DriverInfo is what a node needs to reach the BMC. It names no system.
func (b *BMC) DriverInfo() jsondoc.Object {
	return jsondoc.Object{"redfish_address": b.URL, "redfish_username": Username, "redfish_password": Password}
}

// SetStatus makes every request for a path fail with a status. A reply to $expand leaves the path as a link.
func (b *BMC) SetStatus(path string, status int) {
	b.SetReply(path, status, string(refusal(status, http.StatusText(status)).body))
}

// SetBody replaces, or adds, the resource at a path.
func (b *BMC) SetBody(path, body string) { b.SetReply(path, http.StatusOK, body) }

// SetReply makes a path answer with this status and body. An error's status answers writes too.
func (b *BMC) SetReply(path string, status int, body string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replies[key(path)] = reply{status: status, body: []byte(body)}
}

// Restore makes a path answer as recorded again.
func (b *BMC) Restore(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.replies, key(path))
}

// Requests returns every request so far, oldest first.
func (b *BMC) Requests() []Request {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.log)
}

// Writes returns the requests that were neither reads, logins nor logouts.
func (b *BMC) Writes() []Request {
	return slices.DeleteFunc(b.Requests(), func(r Request) bool { return isRead(r) || b.isLogin(r) || b.isLogout(r) })
}

// OpenSessions counts the sessions that nobody has logged out of.
func (b *BMC) OpenSessions() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.sessions)
}

// DropSessions forgets every session, as a BMC does when it restarts.
func (b *BMC) DropSessions() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.sessions)
}
