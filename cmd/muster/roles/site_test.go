package roles

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"muster/api"
	"muster/api/baremetal"
	"muster/api/introspection"
	"muster/internal/config"
	"muster/internal/platform/secret"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is an API process with every optional route. It has no Temporal, so what a request starts never moves on.
type site struct {
	*Process
	apis []servedAPI
}

type servedAPI struct {
	dialect api.Dialect
	routes  []api.Route
	handler http.Handler
}

func newSQLiteURL(t *testing.T) string {
	return store.SQLiteURL(filepath.Join(t.TempDir(), "muster.db"))
}

func newSite(t *testing.T, databaseURL string, more ...string) *site {
	file := filepath.Join(t.TempDir(), "file")
	noError(t, os.WriteFile(file, []byte(secret.NewKey()), 0o600))
	settings, err := config.Load(config.Sources{Set: append([]string{
		"database.url=" + databaseURL, "database.key_file=" + file, "database.timeout=1m", "boot.kernel=" + file, "boot.ramdisk=" + file,
		"api.introspection_listen=127.0.0.1:0", "api.baremetal_listen=127.0.0.1:0", "temporal.address=127.0.0.1:0", "log.level=error",
	}, more...)})
	noError(t, err)
	parts, err := Assemble(settings)
	noError(t, err)
	t.Cleanup(func() { parts.Close() })
	_, err = parts.Store.Migrate(t.Context())
	noError(t, err)
	process, err := parts.Prepare(Set{API: true})
	noError(t, err)
	for _, unused := range process.servers {
		unused.listener.Close()
	}
	process.migrated.Store(true)

	ours, ironics := process.Routes()
	s := &site{Process: process, apis: []servedAPI{{dialect: introspection.Dialect{}, routes: ours}, {dialect: baremetal.Dialect{}, routes: ironics}}}
	for i, served := range s.apis {
		s.apis[i].handler = s.handlerOf(t, served.dialect, served.routes)
	}
	return s
}

func (s *site) handlerOf(t *testing.T, dialect api.Dialect, routes []api.Route) http.Handler {
	strategy, err := s.authStrategy()
	noError(t, err)
	return api.NewHandler(dialect, strategy, slog.New(slog.NewTextHandler(t.Output(), nil)), routes)
}

// newRequest carries both kinds of credentials. The user's name is their role, and also their password and their token.
func newRequest(user, method, path, body string) *http.Request {
	req := httptest.NewRequest(method, path, strings.NewReader(body))
	req.Header.Set("X-OpenStack-Ironic-API-Version", "1.96")
	if user != "" {
		req.SetBasicAuth(user, user)
		req.Header.Set("X-Auth-Token", user)
	}
	return req
}

// send gives a request to the API that has its path.
func (s *site) send(req *http.Request) *httptest.ResponseRecorder {
	served := s.apis[0]
	isIronics := func(prefix string) bool { return strings.HasPrefix(req.URL.Path, "/v1/"+prefix) }
	if slices.ContainsFunc([]string{"nodes", "ports", "lookup", "heartbeat", "continue_inspection", "events", "inspection_rules"}, isIronics) {
		served = s.apis[1]
	}
	reply := httptest.NewRecorder()
	served.handler.ServeHTTP(reply, req)
	return reply
}

// succeed makes an admin's request, and returns the body of the reply.
func (s *site) succeed(t *testing.T, method, path, body string) string {
	t.Helper()
	reply := s.send(newRequest("admin", method, path, body))
	if reply.Code >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: got %d %s", method, path, reply.Code, reply.Body)
	}
	return reply.Body.String()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	noError(t, json.Unmarshal([]byte(text), &value))
	return value
}

// basicAuth returns the settings for the users admin, viewer and reader.
func basicAuth(t *testing.T) []string {
	var users strings.Builder
	for _, user := range []string{"admin", "viewer", "reader"} {
		hash, err := bcrypt.GenerateFromPassword([]byte(user), bcrypt.MinCost)
		noError(t, err)
		fmt.Fprintf(&users, "%s:%s\n", user, hash)
	}
	file := filepath.Join(t.TempDir(), "htpasswd")
	noError(t, os.WriteFile(file, []byte(users.String()), 0o600))
	return []string{"auth.strategy=basic", "auth.htpasswd_file=" + file, "auth.readers=reader", "auth.viewers=viewer"}
}

// keystoneAuth is basicAuth for a stand-in for Keystone. It also knows the token of a tenant, who has both lesser roles in a project.
func keystoneAuth(t *testing.T) []string {
	const inProject = `"project": {"id": "p-1", "name": "ops"}`
	tokens := map[string]string{
		"admin":  inProject + `, "roles": [{"name": "admin"}, {"name": "reader"}]`,
		"viewer": `"system": {"all": true}, "roles": [{"name": "reader"}, {"name": "viewer"}]`,
		"reader": `"system": {"all": true}, "roles": [{"name": "reader"}]`,
		"tenant": inProject + `, "roles": [{"name": "reader"}, {"name": "viewer"}]`,
	}
	keystone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Subject-Token")
		fmt.Fprintf(w, `{"token": {"expires_at": "2999-01-01T00:00:00Z", "user": {"id": "id-of-%s", "name": %[1]q}, %s}}`, token, tokens[token])
	}))
	t.Cleanup(keystone.Close)
	return []string{"auth.strategy=keystone", "auth.auth_url=" + keystone.URL, "auth.username=muster", "auth.password=p", "auth.project_name=service"}
}
