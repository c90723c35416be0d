package roles_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"muster/api"
	"muster/cmd/muster/roles"
	"muster/internal/auth"
	"muster/internal/config"
	"muster/internal/platform/secret"
	"muster/internal/store"
	"muster/internal/testenv/needs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// assemble makes the parts of a process that serves boot files, on SQLite.
func assemble(t *testing.T, more ...string) *roles.Parts {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, []byte(secret.NewKey()), 0o600))
	settings, err := config.Load(config.Sources{Set: append([]string{
		"database.url=" + store.SQLiteURL(file+".db"), "database.key_file=" + file, "boot.kernel=" + file, "boot.ramdisk=" + file,
		"api.introspection_listen=127.0.0.1:0", "api.baremetal_listen=127.0.0.1:0",
	}, more...)})
	check(t, err)
	parts, err := roles.Assemble(settings)
	check(t, err)
	t.Cleanup(func() { parts.Close() })
	return parts
}

// allRoutes returns the routes of an API process with every optional one switched on.
func allRoutes(t *testing.T) map[string][]api.Route {
	process, err := assemble(t).Prepare(roles.Set{API: true})
	check(t, err)
	ours, ironics := process.Routes()
	return map[string][]api.Route{"introspection": ours, "baremetal": ironics}
}

func TestOpenAPIDescribesEveryRouteAndItsRole(t *testing.T) {
	roleNames := map[auth.Role]string{auth.Anyone: "anyone", auth.Reader: "reader", auth.Viewer: "viewer", auth.Admin: "admin"}
	parameter := regexp.MustCompile(`:(\w+)`)
	for name, routes := range allRoutes(t) {
		doc, err := openapi3.NewLoader().LoadFromFile(needs.Checkout("docs", "openapi", name+".yaml"))
		check(t, err)
		check(t, doc.Validate(t.Context()))
		served, described := map[string]any{}, map[string]any{}
		for _, route := range routes {
			if strings.HasPrefix(route.Path, "/ui") {
				continue // Pages are for people, and docs/console.md describes them.
			}
			served[route.Method+" "+parameter.ReplaceAllString(route.Path, "{$1}")] = roleNames[route.Needs]
		}
		for path, item := range doc.Paths.Map() {
			for method, operation := range item.Operations() {
				described[method+" "+path] = operation.Extensions["x-role"]
			}
		}
		if diff := cmp.Diff(described, served); diff != "" {
			t.Errorf("%s (-described +served):\n%s", name, diff)
		}
	}
}

func TestOnlyWhatMachinesAndProbesNeedIsOpen(t *testing.T) {
	open := []string{
		"/", "/v1", "/v1/continue", "/v1/continue_inspection", "/v1/lookup", "/v1/heartbeat/:node",
		"/ui/static/:file", "/ui/login", "/ui/logout",
		"/boot/inspect.ipxe", "/boot/kernel", "/boot/ramdisk", "/boot/media/:file", "/healthz", "/healthcheck", "/readyz",
	}
	for _, routes := range allRoutes(t) {
		for _, route := range routes {
			if (route.Needs == auth.Anyone) != slices.Contains(open, route.Path) { // TestEachRoleReachesExactlyItsRoutes checks the others.
				t.Errorf("%s %s needs role %d", route.Method, route.Path, route.Needs)
			}
		}
	}
}
