package core_test

import (
	"fmt"
	"net/http"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
)

// The tests here hold the Bare Metal API against what Ironic answers. Names such as A01 are those of the list of known differences.

const (
	noSuchUUID = "00000000-0000-4000-8000-000000000000"
	newestAPI  = "X-OpenStack-Ironic-API-Version: 1.96"
)

func at(version string) string { return "X-OpenStack-Ironic-API-Version: " + version }

func set(path, value string) string {
	return fmt.Sprintf(`[{"op":"add","path":%q,"value":%s}]`, path, value)
}

func testIronicsAnswers(t *testing.T, s Service) {
	const mac = "52:54:00:00:5c:01"
	a := s.Enrol(named("c1"), mac)
	b := s.Enrol(named("c2"))
	s.Enrol(named("c3"))
	port := "/v1/ports/" + s.Ports(a)[mac].UUID
	const instance = `"11111111-1111-4111-8111-111111111111"`
	// The cases build on each other.
	for _, c := range []struct {
		name      string
		exchanges []exchange
	}{
		{"A01 a fake machine is never locked", []exchange{
			{request: "PUT /v1/nodes/c3/states/power", body: `{"target":"power on"}`, status: 202},
			{request: "PUT /v1/nodes/c3/states/power", body: `{"target":"power off"}`, status: 202},
			{request: "DELETE /v1/nodes/c3", status: 204},
		}},
		{"A02 A04 A19 shards", []exchange{
			{request: "PATCH /v1/nodes/c1", body: set("/shard", `"east"`), status: 200},
			{request: "PATCH /v1/nodes/c2", body: set("/shard", `"west"`), status: 200},
			{request: "GET /v1/nodes?shard=east,west&fields=name", status: 200, text: `"c1"`},
			{request: "GET /v1/nodes?shard=east,west&fields=name", status: 200, text: `"c2"`},
			{request: "GET /v1/ports?shard=east", status: 200, text: mac},
			{request: "GET /v1/ports?shard=west", status: 200, text: `"ports":[]`},
			{request: "GET /v1/shards", status: 200, text: `{"name":"east","count":1}`},
			{request: "PATCH /v1/nodes/c2", body: set("/lessee", `"blue"`), status: 200},
			{request: "GET /v1/nodes?project=blue", status: 200, text: b},
			{request: "GET /v1/nodes?project=red", status: 200, text: `"nodes":[]`},
		}},
		{"A03 A19 children", []exchange{
			{request: "PATCH /v1/nodes/c2", body: set("/parent_node", `"`+a+`"`), status: 200},
			{request: "GET /v1/nodes?parent_node=c1", status: 200, text: b},
			{request: "GET /v1/nodes?parent_node=c2", status: 200, text: `"nodes":[]`},
			{request: "GET /v1/nodes/c1/children", status: 200, text: `"children":["` + b + `"]`},
		}},
		{"A05 port names", []exchange{
			{request: "GET /v1/ports/" + mac, header: at("1.87"), status: 400},
			{request: "DELETE /v1/ports/junk", header: at("1.87"), status: 400},
			{request: "GET /v1/ports/junk", status: 404},
			{request: "PATCH " + port, body: set("/name", `"uplink"`), status: 200},
			{request: "GET /v1/ports/uplink", status: 200, text: mac},
			{request: "POST /v1/ports", body: `{"address":"52:54:00:00:5c:02","node_ident":"c2","name":"uplink"}`, status: 409},
		}},
		{"node_ident", []exchange{
			{request: "POST /v1/ports", body: `{"address":"52:54:00:00:5c:05","node_ident":"c2"}`, header: at("1.93"), status: 201}, // as released
			{request: "POST /v1/ports", body: `{"address":"52:54:00:00:5c:03","node_ident":"c2","node_uuid":"` + b + `"}`, status: 400},
			{request: "POST /v1/ports", body: `{"address":"52:54:00:00:5c:03","node_ident":"c2"}`, status: 201, text: `"node_uuid":"` + b},
		}},
		{"A07 A08 interfaces", []exchange{
			{request: "GET /v1/nodes/c2", status: 200, text: `"power_interface":"fake"`},
			{request: "PATCH /v1/nodes/c2", body: set("/boot_interface", `"fake"`), status: 200},
			{request: "PATCH /v1/nodes/c2?reset_interfaces=true", body: set("/driver", `"ipmi"`), status: 200, text: `"power_interface":"ipmi"`},
			{request: "GET /v1/nodes/c2?fields=boot_interface", status: 200, text: `pxe"`},
			{request: "PATCH /v1/nodes/c2?reset_interfaces=true", body: set("/driver", `"fake-hardware"`), status: 200},
		}},
		{"A09 A22 port groups and VIFs", []exchange{
			{request: "POST /v1/ports", body: `{"address":"52:54:00:00:5c:04","node_ident":"c2","portgroup_uuid":"` + noSuchUUID + `"}`, status: 400},
			{request: "GET /v1/nodes/c1/portgroups", status: 200, text: `{"portgroups":[]}`},
			{request: "GET /v1/nodes/c1/vifs", status: 200, text: `{"vifs":[]}`},
		}},
		{"A10 a retired node", []exchange{
			{request: "PUT /v1/nodes/c1/states/provision", body: `{"target":"manage"}`, status: 202},
			{request: "PATCH /v1/nodes/c1", body: set("/retired", "true"), status: 200},
			{request: "PUT /v1/nodes/c1/states/provision", body: `{"target":"provide"}`, status: 400, text: "retired"},
			{request: "PATCH /v1/nodes/c1", body: set("/retired", "false"), status: 200},
			{request: "PUT /v1/nodes/c1/states/provision", body: `{"target":"provide"}`, status: 202},
		}},
		{"A06 a port's unknown node", []exchange{
			{request: "PATCH " + port, body: set("/node_uuid", `"`+noSuchUUID+`"`), status: 400},
		}},
		{"A11 A17 protection", []exchange{
			{request: "PATCH /v1/nodes/c1", body: set("/protected_reason", `"for later"`), status: 200}, // as released
			{request: "PATCH /v1/nodes/c1", body: set("/protected", "true"), status: 200},
			{request: "PATCH /v1/nodes/c1", body: set("/protected_reason", `"audit"`), status: 200},
			{request: "PATCH /v1/nodes/c1", body: set("/protected", "false"), status: 200, text: `"protected_reason":null`},
		}},
		{"A12 drivers", []exchange{
			{request: "GET /v1/drivers?fields=name", status: 200, text: `],"name":"fake-hardware"}`},
			{request: "GET /v1/drivers/fake-hardware/properties", status: 200, text: "force_persistent_boot_device"},
		}},
		{"A13 the suffix .json", []exchange{
			{request: "GET /v1/nodes/" + a + ".json", header: at("1.90"), status: 200},
			{request: "GET /v1/nodes/" + a + ".json", header: at("1.91"), status: 404},
		}},
		{"A14 stays as released", []exchange{
			{request: "GET /v1/nodes/c1", header: at("1.1"), status: 200, text: `"provision_state":"available"`},
		}},
		{"A15 A16 A18 mistakes", []exchange{
			{request: "GET /v1/nodes?fault=junk", status: 400},
			{request: "GET /v1/nodes?instance_uuid=junk", status: 400},
			{request: "PATCH /v1/nodes/c1", body: set("/parent_node", `"`+noSuchUUID+`"`), status: 400},
			{request: "PATCH /v1/nodes/c1?reset_interfaces=true", body: set("/extra/a", "1"), status: 400},
			{request: "PATCH /v1/nodes/c1", body: set("/instance_uuid", instance), status: 200},
			{request: "PATCH /v1/nodes/c2", body: set("/instance_uuid", instance), status: 409},
		}},
		{"the least of each version", []exchange{
			{request: "PUT /v1/nodes/c2/states/provision", body: `{"target":"unhold"}`, status: 400},
			{request: "PUT /v1/nodes/c2/states/provision", body: `{"target":"service"}`, status: 400},
			{request: "PATCH /v1/nodes/c2", body: set("/firmware_interface", `"fake"`), status: 200, text: `"firmware_interface":"fake"`},
			{request: "GET /v1/nodes/c2", status: 200, text: `"service_step":{}`},
			{request: "GET /v1/nodes/c2", status: 200, text: `"disable_power_off":false`},
			{request: "GET /v1/nodes/c2/vmedia", status: 404, text: "media"},
			{request: "GET /v1/runbooks", status: 404, text: "no runbooks"},
			{request: "PATCH /v1/nodes/c1", body: set("/maintenance", "true"), status: 200},
			{request: "PATCH " + port, body: set("/local_link_connection", `{"port_id":"p","vtep-logical-switch":"l","vtep-physical-switch":"s"}`), status: 200, text: "vtep"},
			{request: "GET " + port, header: at("1.89"), status: 200, text: `"local_link_connection":{}`},
		}},
	} {
		t.Run(c.name, func(t *testing.T) { converse(t, s.Baremetal, newestAPI, c.exchanges) })
	}
	t.Run("A20 A21 history and the locator light", func(t *testing.T) { testHistoryAndLocator(t, s.On(t)) })
}

func testHistoryAndLocator(t *testing.T, s Service) {
	server := s.Simulate(sim.Options{Count: 1})[0]
	uuid := s.EnrolServer(server)
	s.Provision(uuid, "manage", node.Manageable)
	s.Begin(uuid)
	s.Await(uuid, run.Finished)

	path := "/v1/nodes/" + uuid
	light := path + "/management/indicators/locator@chassis"
	converse(t, s.Baremetal, newestAPI, []exchange{
		{request: "GET " + path + "/management/indicators", status: 200, text: "locator@chassis"},
		{request: "PUT " + light, body: `{"state":"dim"}`, status: 400},
		{request: "PUT " + light, body: `{"state":"on"}`, status: 204},
		{request: "GET " + light, status: 200, text: `{"state":"on"}`},
		{request: "GET " + path + "/history", status: 200, text: "inspection finished"},
		{request: "GET " + path + "/history", status: 200, text: "locator"},
		{request: "GET " + path + "/history/" + noSuchUUID, status: 404},
	})
	equal(t, "the light is on", server.LocatorIsOn(), true)
	s.CLI("node", "locate", "--off", uuid).OK(t)
	equal(t, "the light is on", server.LocatorIsOn(), false)

	events := Decode[struct{ History []struct{ UUID string } }](t, s.Metal(http.StatusOK, http.MethodGet, path+"/history", nil).Body).History
	s.Metal(http.StatusOK, http.MethodGet, path+"/history/"+events[0].UUID, nil)
}
