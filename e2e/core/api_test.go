package core_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/needs"
)

// exchange is "METHOD path", a body, and the status and text to expect.
type exchange struct {
	request string
	body    any
	status  int
	text    string
	header  string
}

func converse(t *testing.T, base, header string, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		method, path, _ := strings.Cut(e.request, " ")
		if e.header == "" {
			e.header = header
		}
		reply, err := Try(method, base+path, e.body, e.header)
		if err != nil || reply.Status != e.status || !strings.Contains(string(reply.Body), e.text) {
			t.Errorf("%s %.80v: got %d %.400s (%v), want %d with %q", e.request, e.body, reply.Status, reply.Body, err, e.status, e.text)
		}
	}
}

func TestAPIs(t *testing.T) {
	d := StartDev(t, "policies.source=examples")
	t.Run("introspection", func(t *testing.T) { testIntrospectionAPI(t, d.On(t)) })
	t.Run("bare metal", func(t *testing.T) { testBaremetalAPI(t, d.On(t)) })
	t.Run("as Ironic answers", func(t *testing.T) { testIronicsAnswers(t, d.On(t)) })
	t.Run("agent", func(t *testing.T) { testAgentRoutes(t, d.On(t)) })
	t.Run("limits", func(t *testing.T) { testLimits(t, d.On(t)) })
	t.Run("no 500", func(t *testing.T) { testNothingGives500(t, d.On(t)) })
}

func testIntrospectionAPI(t *testing.T, s Service) {
	const version, mac = "X-OpenStack-Ironic-Inspector-API-Version: ", "52:54:00:00:50:01"
	uuid := s.Enrol(named("i1"), mac)
	converse(t, s.Introspection, "Accept: */*", []exchange{
		{request: "GET /", status: 200, text: `"id":"1.18"`},
		{request: "GET /v1/", status: 200, text: `/v1/continue"`},
		{request: "GET /v1", header: "X-Forwarded-Host: a, front.example", status: 200, text: "http://front.example/v1/rules"},
		{request: "GET /v2", status: 404, text: `{"error":{"message":`},
		{request: "PATCH /v1/continue", status: 405, text: "POST"},
		{request: "GET /", header: version + "LATEST", status: 200},
		{request: "GET /v1/nope", header: version + "1.99", status: 406, text: "1.0 to 1.18"},
		{request: "GET /", header: version + "abc", status: 400},
		{request: "GET /", header: version, status: 400},
		{request: "GET /v1/introspection/nope", status: 404},
		{request: "GET /v1/introspection/i1", status: 404, text: "never been inspected"},
		{request: "POST /v1/introspection/i1/abort", status: 404},
		{request: "POST /v1/introspection/i1/data/unprocessed", status: 404},
		{request: "POST /v1/introspection/i1?manage_boot=maybe", status: 400, text: "maybe"},
		{request: "POST /v1/introspection/i1/?manage_boot=0", body: `{"uuid": "ignored"}`, header: version + "1.0", status: 202, text: "{}"},
		{request: "GET /v1/introspection/" + strings.ToUpper(uuid), status: 200, text: `"state":"waiting","finished":false,"error":null`},
		{request: "GET /v1/introspection/i1/data", status: 404},
		{request: "GET /v1/introspection?state=error,waiting&limit=0", status: 200, text: uuid},
		{request: "GET /v1/introspection?marker=" + uuid, status: 200, text: `{"introspection":[]}`},
		{request: "GET /v1/introspection?limit=1001", status: 400},
		{request: "GET /v1/introspection?state=bogus", status: 400},
		{request: "GET /v1/introspection?marker=x", status: 400},
		{request: "GET /v1/introspection?marker=00000000-0000-4000-8000-000000000000", status: 404},
		{request: "POST /v1/continue", body: "[]", status: 400},
		{request: "POST /v1/continue", body: "{", status: 400},
		{request: "POST /v1/continue", body: report(t, []string{mac}, nil), status: 202, text: uuid},
	})
	status := s.Await("i1", run.Finished)
	equal(t, "time without a zone", regexp.MustCompile(`^[-\d]{10}T[:\d]{8}\.\d{6}$`).MatchString(*status.FinishedAt), true)
	converse(t, s.Introspection, "Accept: */*", []exchange{
		{request: "GET /v1/introspection/i1/data", status: 200, text: `"macs":["` + mac},
		{request: "GET /v1/introspection/i1/history", status: 200},
		{request: "GET /v1/introspection/i1/diff", status: 200, text: `"changes":[]`},
		{request: "GET /v1/introspection/i1/explain", status: 200},
		{request: "GET /v1/policies", status: 200},
		{request: "GET /v1/refused", status: 200, text: "JSON"},
		{request: "GET /v1/fleet/nodes", status: 200, text: uuid},
		{request: "GET /v1/fleet/outliers", status: 200},
		{request: "GET /v1/fleet/cabling", status: 200},
		{request: "POST /v1/fleet/find", body: `{"expression": "input.inventory.cpu.count > 0"}`, status: 200, text: uuid},
		{request: "POST /v1/policies/plan", body: `{"files": {}}`, status: 200},
		{request: "POST /v1/rules", body: `{"actions": [{"action": "add-trait", "name": "CUSTOM_A"}]}`, status: 201},
		{request: "GET /v1/rules", status: 200},
		{request: "DELETE /v1/rules", status: 204},
		{request: "POST /v1/introspection/i1/data/unprocessed", body: "[1]", status: 400},
		{request: "POST /v1/introspection/i1/data/unprocessed", body: report(t, []string{mac}, object{"/inventory/cpu/architecture": "aarch64"}), status: 202},
	})
	s.Await("i1", run.Finished)
	equal(t, "cpu_arch after reapplying a new body", s.Node("i1").Properties["cpu_arch"], "aarch64")
}

func testBaremetalAPI(t *testing.T, s Service) {
	const version = "OpenStack-API-Version: baremetal "
	patch := func(op, path, value string) string {
		return fmt.Sprintf(`[{"op":%q,"path":%q,"value":%s}]`, op, path, value)
	}
	uuid := s.Enrol(node.Node{Name: "b1", DriverInfo: object{"ipmi_password": "hidden"}}, "52:54:00:00:51:01", "52:54:00:00:51:02")
	port := "/v1/ports/" + s.Ports("b1")["52:54:00:00:51:01"].UUID
	converse(t, s.Baremetal, version+"1.84", []exchange{
		{request: "GET /", status: 200, text: `"min_version":"1.1","status":"CURRENT","version":"1.96"`},
		{request: "GET /v1", header: version + "1.97", status: 406, text: `{"error_message":"{\"debuginfo\":null,\"faultcode\":\"Client\"`},
		{request: "GET /v1/inspection_rules", status: 404, text: "1.96"},
		{request: "GET /drivers/redfish/properties", status: 200, text: "redfish_address"},
		{request: "GET /v1/drivers/ilo", status: 404},
		{request: "POST /v1/nodes", body: `{"driver":"fake-hardware"}`, header: "Accept: */*", status: 201, text: `"provision_state":"available"`},
		{request: "POST /v1/nodes", body: `{"driver":"ilo"}`, status: 400, text: "redfish"},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","name":"b1"}`, status: 409},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","uuid":"` + uuid + `"}`, status: 409},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","name":"detail"}`, status: 400},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","colour":"red"}`, status: 400, text: "colour"},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","auto_discovered":true}`, status: 400, text: "read-only"},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","extra":[]}`, status: 400, text: "extra"},
		{request: "POST /v1/nodes", body: `{"driver":"ipmi","name":"b2","maintenance":"True"}`, status: 201, text: `"maintenance":true`},
		{request: "GET /v1/nodes/b2/validate", status: 200, text: "ipmi_address"},
		{request: "PUT /v1/nodes/b2/states/power", body: `{"target":"power on"}`, status: 400, text: "ipmi_address"},
		{request: "GET /nodes/b1/", status: 200, text: `"ipmi_password":"******"`},
		{request: "GET /v1/nodes/b1?fields=name", status: 200, text: `}],"name":"b1"}`},
		{request: "GET /v1/nodes?fields=colour", status: 400},
		{request: "GET /v1/nodes?colour=red", status: 400},
		{request: "GET /v1/nodes?detail=true&fields=name", status: 400},
		{request: "GET /v1/nodes?limit=0", status: 400},
		{request: "GET /v1/nodes?sort_key=extra", status: 400},
		{request: "GET /v1/nodes?provision_state=asleep", status: 400},
		{request: "GET /v1/nodes?provision_state=inspect+failed", status: 200, text: `{"nodes":[]}`},
		{request: "GET /v1/nodes?driver=ipmi&limit=1", status: 200, text: `/v1/nodes?driver=ipmi\u0026limit=1\u0026marker=`},
		{request: "PATCH /v1/nodes/b1", body: patch("add", "/extra/size", "9007199254740993"), status: 200, text: "9007199254740993"},
		{request: "PATCH /v1/nodes/b1", body: patch("add", "/extra/a/b", "1"), status: 400, text: "does not exist"},
		{request: "PATCH /v1/nodes/b1", body: patch("replace", "/extra/absent", "1"), status: 400},
		{request: "PATCH /v1/nodes/b1", body: patch("replace", "/provision_state", `"active"`), status: 400},
		{request: "PATCH /v1/nodes/b1", body: patch("move", "/extra/size", "1"), status: 400},
		{request: "PATCH /v1/nodes/b1", body: `[{"op":"remove","path":"/extra"},{"op":"remove","path":"/driver"}]`, status: 400},
		{request: "GET /v1/nodes/b1", status: 200, text: "9007199254740993"},
		{request: "PATCH /v1/nodes/b1", body: `[{"op":"remove","path":"/extra"}]`, status: 200, text: `"extra":{}`},
		{request: "PATCH /v1/nodes/b1", body: patch("add", "/name", `"b2"`), status: 409},
		{request: "PUT /v1/nodes/b1/traits", body: `{"traits":["CUSTOM_B","HW_CPU_X86_VMX"]}`, status: 204},
		{request: "PUT /v1/nodes/b1/traits/lower", status: 400},
		{request: "DELETE /v1/nodes/b1/traits/CUSTOM_B", status: 204},
		{request: "DELETE /v1/nodes/b1/traits/CUSTOM_B", status: 404},
		{request: "GET /v1/nodes/b1/traits", status: 200, text: `["HW_CPU_X86_VMX"]`},
		{request: "PUT /v1/nodes/b1/management/boot_device", body: `{"boot_device":"floppy"}`, status: 400, text: "pxe"},
		{request: "PUT /v1/nodes/b1/states/provision", body: `{"target":"inspect"}`, status: 400, text: "manageable"},
		{request: "PUT /v1/nodes/b1/states/provision", body: `{"target":"clean","clean_steps":[]}`, status: 400, text: "does not deploy, clean"},
		{request: "PUT /v1/nodes/b1/states/power", body: `{"target":"off"}`, status: 400},
		{request: "POST /v1/ports", body: `{"node_uuid":"` + uuid + `","address":"52:54:00:00:51:01"}`, status: 409, text: "b1"},
		{request: "POST /v1/ports", body: `{"node_uuid":"` + uuid + `","address":"52:54"}`, status: 400},
		{request: "POST /v1/ports", body: `{"node_ident":"nope","address":"52:54:00:00:51:0A"}`, status: 400},
		{request: "POST /v1/ports", body: `{"node_ident":"b2","address":"52:54:00:00:51:0A"}`, status: 201, text: `51:0a"`},
		{request: "GET /v1/ports?address=52:54:00:00:51:ff", status: 200, text: `{"ports":[]}`},
		{request: "GET /v1/ports?node=nope", status: 404},
		{request: "PATCH " + port, body: patch("add", "/local_link_connection/port_id", `"Eth1"`), status: 400, text: "switch_id"},
		{request: "PATCH " + port, body: patch("replace", "/address", `"52:54:00:00:51:02"`), status: 409},
		{request: "PATCH " + port, body: patch("replace", "/pxe_enabled", `"False"`), status: 200, text: `"pxe_enabled":false`},
	})
	s.Provision("b1", "manage", node.Manageable)
	s.Provision("b1", "inspect", node.InspectWait)
	converse(t, s.Baremetal, version+"1.84", []exchange{
		{request: "GET /v1/nodes/b1/states", header: version + "1.38", status: 200, text: `"provision_state":"inspecting"`},
		{request: "DELETE /v1/nodes/b1", status: 409, text: "maintenance"},
		{request: "PUT /v1/nodes/b1/maintenance", status: 202},
		{request: "DELETE /v1/nodes/b1", status: 204},
		{request: "GET " + port, status: 404},
	})
}

func testAgentRoutes(t *testing.T, s Service) {
	const version, mac = "X-OpenStack-Ironic-API-Version: ", "52:54:00:00:52:01"
	uuid, body := s.Enrol(named("a1"), mac), report(t, []string{mac}, nil)
	lookup := s.Baremetal + "/v1/lookup?addresses=junk," + mac
	Expect(t, http.StatusNotFound, http.MethodGet, lookup, nil, version+"1.62")
	s.Begin("a1")
	token := Decode[struct {
		Config struct {
			Token string `json:"agent_token"`
		}
	}](t, Expect(t, http.StatusOK, http.MethodGet, lookup, nil, version+"1.62").Body).Config.Token
	equal(t, "length of the token", len(token), 43)
	beat := func(token, callback string) object {
		return object{"callback_url": callback, "agent_version": "9", "agent_token": token}
	}
	converse(t, s.Baremetal, version+"1.68", []exchange{
		{request: "GET /v1/lookup?node_uuid=" + uuid, status: 200, text: `"agent_token":"******"`},
		{request: "GET /v1/lookup?addresses=junk", status: 400},
		{request: "POST /v1/heartbeat/" + uuid, body: beat("guess", "http://192.0.2.1:9999"), status: 400},
		{request: "POST /v1/heartbeat/" + uuid, body: beat(token, "http://192.0.2.1:9999"), status: 202},
		{request: "POST /v1/heartbeat/" + uuid, body: beat(token, "http://192.0.2.2:9999"), status: 400},
		{request: "POST /v1/continue_inspection", body: body, status: 404},
		{request: "POST /v1/continue_inspection", body: `{"inventory":{}}`, header: "Accept: */*", status: 400},
		{request: "POST /v1/continue_inspection", body: body, header: "Accept: */*", status: 202, text: `{"uuid":"` + uuid},
	})
	s.Await("a1", run.Finished)
	s.Begin("a1")
	reply := Expect(t, http.StatusAccepted, http.MethodPost, s.Baremetal+"/v1/continue_inspection?node_uuid="+uuid, body, version+"1.84")
	equal(t, "a new token for the new run", regexp.MustCompile(`"agent_token":"[-\w]{43}"`).Match(reply.Body), true)
	s.Await("a1", run.Finished)
}

// testLimits sends only the start of each body: the answer must not wait for the rest.
func testLimits(t *testing.T, s Service) {
	deep := strings.Repeat(`{"a":`, 65)
	for _, c := range []struct {
		url, framing, start string
		status              int
	}{
		{s.Introspection + "/v1/continue", fmt.Sprint("Content-Length: ", 16<<20+1), "", 413},
		{s.Baremetal + "/v1/continue_inspection", fmt.Sprint("Content-Length: ", 16<<20+1), "", 413},
		{s.Baremetal + "/v1/nodes", fmt.Sprint("Content-Length: ", 1<<20+1), "", 413},
		{s.Introspection + "/v1/rules", fmt.Sprint("Content-Length: ", 1<<20+1), "", 413},
		{s.Baremetal + "/v1/nodes", "Transfer-Encoding: chunked", "fffffff\r\n" + strings.Repeat(" ", 1<<20+70000), 413},
		{s.Introspection + "/v1/continue", "Content-Length: 1000000", deep, 400},
		{s.Introspection + "/v1/continue", "Content-Length: 1000", deep, 400},
		{s.Baremetal + "/v1/nodes", "Content-Length: 1000000", deep, 400},
	} {
		target := must(url.Parse(c.url))(t)
		conn := must(net.Dial("tcp", target.Host))(t)
		check(t, conn.SetDeadline(time.Now().Add(Patience)))
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n%s", target.Path, target.Host, c.framing, c.start)
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		check(t, err)
		equal(t, c.url+" with "+c.framing, reply.StatusCode, c.status)
		conn.Close()
		reply.Body.Close()
	}
	const mac = "52:54:00:00:53:01"
	s.Enrol(named("deep"), mac)
	s.Inspect("deep", report(t, []string{mac}, object{"/a": Decode[any](t, strings.Repeat("[", 63)+strings.Repeat("]", 63)), "/b": `\"` + strings.Repeat("[", 100)}))
	s.Await("deep", run.Finished)
}

// testNothingGives500 sends odd values in the path, the query and the body of every described route.
func testNothingGives500(t *testing.T, s Service) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	texts := []string{"\x00", "\xff\xfe", "'; --", "%", "-1", "1e99", strings.Repeat("x", 5000), "00000000-0000-4000-8000-000000000000", "odd", "odd", "odd"}
	values := []string{"null", "true", "-1", "1e999", `""`, `"\u0000"`, `"\ud800"`, "[]", "[null]", "[[]]", "{}", `{"a":null}`, `"fake-hardware"`}
	keys := strings.Fields("uuid name driver driver_info extra traits address node_uuid target reason timeout maintenance inventory error logs events " +
		"macs files expression content actions conditions boot_device persistent callback_url instance_info local_link_connection description")
	body := func() string {
		switch random.IntN(4) {
		case 0:
			return pick(values)
		case 1:
			return fmt.Sprintf(`[{"op":"%s","path":"/%s%s","value":%s}]`, pick([]string{"add", "replace", "remove"}), pick(keys), pick([]string{"", "", "/0", "/-", "/a/b"}), pick(values))
		}
		return fmt.Sprintf(`{"%s":%s,"%s":%s}`, pick(keys), pick(values), pick(keys), pick(values))
	}
	for file, base := range map[string]string{"introspection.yaml": s.Introspection, "baremetal.yaml": s.Baremetal} {
		doc := must(openapi3.NewLoader().LoadFromFile(needs.Checkout("docs", "openapi", file)))(t)
		for _, path := range doc.Paths.InMatchingOrder() {
			for method, operation := range doc.Paths.Value(path).Operations() {
				// An earlier request may have deleted or renamed it.
				must(Try(http.MethodPost, s.Introspection+"/v1/fleet/nodes", `{"name":"odd","driver":"fake-hardware"}`))(t)
				for range 25 {
					target := regexp.MustCompile(`{\w+}`).ReplaceAllStringFunc(path, func(string) string { return url.PathEscape(pick(texts)) })
					if count := len(operation.Parameters); count > 0 {
						target += "?" + operation.Parameters[random.IntN(count)].Value.Name + "=" + url.QueryEscape(pick(texts))
					}
					sent := body()
					if reply, err := Try(method, base+target, sent, "OpenStack-API-Version: baremetal latest"); err != nil || reply.Status >= 500 {
						t.Errorf("%s %.200s %s: %d %.200s %v", method, target, sent, reply.Status, reply.Body, err)
					}
				}
			}
		}
	}
}
