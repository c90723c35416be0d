package roles

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"muster/internal/testenv/storetest"
)

func TestInspectionRulesAPI(t *testing.T) {
	storetest.EachURL(t, func(t *testing.T, url string) {
		w := newWalk(t, url, builtIn)
		const path = "/v1/inspection_rules"
		id := func(n int) string { return fmt.Sprintf("5d1b3a52-0c0e-4a57-8c4b-1f2e3d4c5b6%d", n) }
		first, second, third := path+"/"+id(1), path+"/"+id(2), path+"/"+id(3)
		const password = `"actions": [{"op": "set-attribute", "args": ["/driver_info/ipmi_password", "hunter2"]}]`
		for _, c := range []struct {
			request, body, user, version string
			status                       int
			has, lacks                   string
		}{
			{request: "GET " + path, status: 200, has: `{"inspection_rules":[]}`},
			{request: "GET " + path, version: "1.95", status: 404, has: "1.96"},
			{request: "POST " + path, version: "1.95", body: `{` + password + `}`, status: 405},
			{request: "POST " + path, status: 201, body: `{"uuid": "` + id(1) + `", "sensitive": null, "priority": 20, "conditions": [
				{"op": "eq", "args": ["{inventory.system.product_name}", "{item}"], "loop": [4.0], "odd": 1},
				{"op": "is-none", "args": {"value": null}, "loop": [], "multiple": "all"}], ` + password + `}`,
				has: `"conditions":[{"args":["{inventory.system.product_name}","{item}"],"loop":[4.0],"multiple":"any","op":"eq"},{"args":{"value":null},"op":"is-none"}]`},
			{request: "GET " + first, status: 200, has: `"phase":"main","priority":20,"sensitive":false,"updated_at":null`},
			{request: "GET " + first, status: 200, has: "hunter2"},
			{request: "GET " + first, user: "reader", status: 200, has: "is-none", lacks: "hunter2"},
			{request: "GET " + path + "?detail=true", user: "viewer", status: 200, has: "is-none", lacks: "hunter2"},
			{request: "POST " + path, body: `{"uuid": "` + id(1) + `", ` + password + `}`, status: 409},
			{request: "POST " + path, body: `{"actions": [{"op": "api-call", "args": ["http://cmdb.example"]}]}`, status: 400, has: "no network"},
			{request: "POST " + path, body: `{"uuid": "` + id(2) + `", "sensitive": true, "priority": 100, ` + password + `}`, status: 201, has: `"actions":null,"conditions":null`},
			{request: "POST " + path, body: `{"uuid": "` + id(3) + `", "priority": 3, ` + password + `}`, status: 201, has: `"conditions":[]`},

			{request: "GET " + path, status: 200, has: `"href":"http://example.com` + first, lacks: "actions"},
			{request: "GET " + path + "?sort_key=priority&sort_dir=desc&limit=1", status: 200, has: "marker=" + id(2), lacks: id(1)},
			{request: "GET " + path + "?sort_key=priority&marker=" + id(1), status: 200, has: id(2), lacks: id(3)},
			{request: "GET " + path + "?fields=sensitive&phase=main", status: 200, has: `"sensitive":true`, lacks: "priority"},
			{request: "GET " + path + "?phase=early", status: 200, lacks: id(1)},
			{request: "GET " + path + "?sort_key=actions", status: 400},
			{request: "GET " + path + "?scope=a", status: 400},
			{request: "GET " + path + "/mine", status: 400},

			{request: "PATCH " + first, status: 200, has: `{"args":["{{ /properties/cpu_model }}","x"],"op":"set-attribute"}],"conditions":[]`, lacks: `"updated_at":null`,
				body: `[{"op": "add", "path": "/actions/-", "value": {"op": "set-attribute", "args": ["{{ /properties/cpu_model }}", "x"]}},
					{"op": "remove", "path": "/conditions"}, {"op": "remove", "path": "/phase"}, {"op": "remove", "path": "/priority"}]`},
			{request: "GET " + first, status: 200, has: `"phase":"main","priority":0`},
			{request: "PATCH " + first, body: `[{"op": "remove", "path": "/actions"}]`, status: 400},
			{request: "PATCH " + first, body: `[{"op": "remove", "path": "/action/1"}]`, status: 400},
			{request: "PATCH " + first, body: `[{"op": "replace", "path": "/uuid", "value": "` + id(4) + `"}]`, status: 400},
			{request: "PATCH " + third, body: `[{"op": "add", "path": "/priority", "value": 3}]`, status: 200, has: `"updated_at":null`},
			{request: "PATCH " + second, body: `[{"op": "add", "path": "/description", "value": "d"}]`, status: 200, has: `"description":"d"`, lacks: "hunter2"},
			{request: "PATCH " + second, body: `[{"op": "replace", "path": "/sensitive", "value": false}]`, status: 400},
			{request: "PATCH " + second, body: `[{"op": "remove", "path": "/sensitive"}]`, status: 400},
			{request: "GET /v1/policies", status: 200, has: `"inspection_rules":3`},
			{request: "GET /v1/rules", status: 200, has: `{"rules":[]}`},

			{request: "DELETE " + path, status: 405},
			{request: "DELETE " + first, status: 204},
			{request: "DELETE " + first, status: 404},
			{request: "PATCH " + first, body: `[]`, status: 404},
			{request: "GET /v1/policies", status: 200, has: `"inspection_rules":2`},
		} {
			method, target, _ := strings.Cut(c.request, " ")
			req := newRequest(cmp.Or(c.user, "admin"), method, target, c.body)
			if c.version != "" {
				req.Header.Set("X-OpenStack-Ironic-API-Version", c.version)
			}
			reply := w.send(req)
			text := reply.Body.String()
			if reply.Code != c.status || !strings.Contains(text, c.has) || c.lacks != "" && strings.Contains(text, c.lacks) {
				t.Errorf("%+v: got %d %s", c, reply.Code, text)
			}
			if reply.Code == http.StatusCreated && !strings.Contains(reply.Header().Get("Location"), path+"/5d1b") {
				t.Errorf("%s: Location is %q", c.request, reply.Header().Get("Location"))
			}
		}
	})
}

func TestBesideIronicInspectionRulesComeOnlyFromFiles(t *testing.T) {
	w := newWalk(t, newSQLiteURL(t), inIronic)
	reply := w.send(newRequest("admin", http.MethodGet, "/v1/inspection_rules", ""))
	if reply.Code != http.StatusNotFound || !strings.Contains(reply.Body.String(), "*.inspection-rules.yaml") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
