package roles

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
)

// hardwareRoutes are what a viewer may use and a reader may not.
var hardwareRoutes = []string{
	"GET /v1/introspection/:node/data", "GET /v1/introspection/:node/data/unprocessed", "GET /v1/nodes/:node/inventory",
	"POST /v1/fleet/tables/:table",
	"GET /v1/introspection/:node/history", "GET /v1/introspection/:node/diff", "GET /v1/introspection/:node/findings",
	"GET /v1/fleet/findings", "GET /v1/fleet/outliers", "GET /v1/fleet/cabling", "GET /v1/fleet/search",
	"GET /v1/fleet/report", "POST /v1/fleet/report", "GET /v1/introspection/:node/verdict", "GET /v1/introspection/:node/expectation",
	"GET /ui", "GET /ui/nodes", "GET /ui/nodes.csv", "GET /ui/find", "GET /ui/nodes/:node", "GET /ui/nodes/:node/history", "GET /ui/policies", "GET /ui/refused",
	"GET /ui/report", "GET /ui/report.html", "GET /ui/report.csv", "GET /ui/batches", "GET /ui/batches/:batch",
}

// adminsReadings are the GET routes that are for admins alone, whatever role a route may come to name.
var adminsReadings = []string{
	"GET /v1/audit", "GET /v1/introspection/:node/logs", "GET /v1/introspection/:node/explain",
	"GET /v1/introspection/:node/policy-input",
	"GET /v1/rules", "GET /v1/rules/:rule", "GET /v1/rules/:rule/rego",
	"GET /ui/audit", "GET /ui/nodes/:node/logs", "GET /ui/nodes/:node/policies",
}

func usersOf(route api.Route) []string {
	name := route.Method + " " + route.Path
	isReading := route.Method == http.MethodGet || name == "POST /v1/fleet/select"
	switch {
	case route.Needs == auth.Anyone: // TestOnlyWhatMachinesAndProbesNeedIsOpen lists these.
		return []string{"", "tenant", "reader", "viewer", "admin"}
	case slices.Contains(hardwareRoutes, name):
		return []string{"viewer", "admin"}
	case !isReading, slices.Contains(adminsReadings, name), route.Needs == auth.Admin:
		return []string{"admin"}
	}
	return []string{"reader", "viewer", "admin"}
}

func TestEachRoleReachesExactlyItsRoutes(t *testing.T) {
	for strategy, c := range map[string]struct {
		settings []string
		refusals map[string]int // the status that each user gets from a route that is not theirs
	}{
		"basic":    {basicAuth(t), map[string]int{"": 401, "tenant": 401, "reader": 403, "viewer": 403, "admin": 403}},
		"keystone": {keystoneAuth(t), map[string]int{"": 401, "tenant": 403, "reader": 403, "viewer": 403, "admin": 403}},
	} {
		s := newSite(t, newSQLiteURL(t), c.settings...)
		unseen := slices.Concat(hardwareRoutes, adminsReadings)
		for _, served := range s.apis {
			routes := slices.Clone(served.routes)
			for i := range routes {
				routes[i].Handle = func(c *gin.Context) error { return api.Reply(c, http.StatusNoContent, nil, nil) }
			}
			handler := s.handlerOf(t, served.dialect, routes)
			for _, route := range routes {
				unseen = slices.DeleteFunc(unseen, func(name string) bool { return name == route.Method+" "+route.Path })
				for user, want := range c.refusals {
					if slices.Contains(usersOf(route), user) {
						want = http.StatusNoContent
					}
					reply := httptest.NewRecorder()
					handler.ServeHTTP(reply, newRequest(user, route.Method, route.Path, ""))
					if reply.Code != want {
						t.Errorf("%s: %s %s as %q: got %d, want %d", strategy, route.Method, route.Path, user, reply.Code, want)
					}
				}
			}
		}
		if len(unseen) > 0 {
			t.Errorf("these are no routes: %v", unseen)
		}
	}
}

func TestAViewerSeesNoRamdiskLogs(t *testing.T) {
	const logs = "bG9ncyBvZiB0aGUgcmFtZGlzaw=="
	w := newWalk(t, newSQLiteURL(t), builtIn)
	n := w.newNode(t)
	report := strings.Replace(n.fill(aReport), "{", `{"logs": "`+logs+`", `, 1)
	w.succeed(t, http.MethodPost, "/v1/import/ironic-inspector", fmt.Sprintf(`{"status": %s, "data": %s, "unprocessed": %[2]s}`, n.fill(anEndedStatus), report))
	if got := w.succeed(t, http.MethodGet, n.fill("/v1/introspection/$NAME/logs"), ""); got != "logs of the ramdisk" {
		t.Errorf("an admin gets the logs %q", got)
	}
	for _, path := range []string{"/v1/introspection/$NAME/data", "/v1/introspection/$NAME/data/unprocessed", "/v1/nodes/$NAME/inventory"} {
		reply := w.send(newRequest("viewer", http.MethodGet, n.fill(path), ""))
		if body := reply.Body.String(); !strings.Contains(body, n.mac) || strings.Contains(body, logs) {
			t.Errorf("%s: got %d %s", path, reply.Code, body)
		}
	}
}
