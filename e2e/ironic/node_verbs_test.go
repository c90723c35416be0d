package ironic_test

import (
	"net/http"
	"testing"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/node"
)

func testNodeVerbs(t *testing.T, s site) {
	refused := func(t *testing.T, result Result, parts ...string) {
		t.Helper()
		equal(t, "the exit status", result.Status, 1)
		Contains(t, result.Stderr, parts...)
	}
	s.run(t, "node set and export", func(t *testing.T, s site) {
		m := s.enrol(node.Node{
			DriverInfo: object{"ipmi_address": "192.0.2.11", "ipmi_username": "old"},
			Extra:      object{"old": "x", "kept": "y"},
		})
		name := m.name + "-new"
		s.CLI("node", "set", m.name, "--name", name, "--extra", "row/rack=R1", "--remove-extra", "old", "--remove-extra", "absent",
			"--add-trait", "CUSTOM_A", "--username", "new", "--password-file", WriteFile(t, "password", "hunter2\n")).OK(t)
		n := s.Node(name)
		equal(t, "extra", n.Extra, object{"kept": "y", "row/rack": "R1"})
		equal(t, "traits", n.Traits, []string{"CUSTOM_A"})
		equal(t, "driver_info", n.DriverInfo, object{"ipmi_address": "192.0.2.11", "ipmi_username": "new", "ipmi_password": "******"})

		// Ironic shows both passwords alike, and the second must be sent all the same.
		s.CLI("node", "set", name, "--password-file", WriteFile(t, "password", "hunter3")).OK(t)
		equal(t, "patches", s.relay.count("PATCH /v1/nodes/"+m.uuid), 2)

		refused(t, s.CLI("node", "set", name, "--name", s.enrol(node.Node{}).name, "--remove-trait", "CUSTOM_A"), "already exists")
		equal(t, "traits after a refusal", s.Node(name).Traits, []string{"CUSTOM_A"})

		export := s.CLI("node", "export", name)
		Contains(t, export.OK(t), name+","+m.uuid+",fake-hardware,enroll,"+m.macs[0], "192.0.2.11")
		Contains(t, export.Stderr, "driver_info.ipmi_password")
	})
	s.run(t, "node maintenance, power and the provision verbs", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		path := "/v1/fleet/nodes/" + m.uuid
		refused(t, s.CLI("node", "provide", m.name), `"enroll"`)
		s.CLI("node", "manage", m.name, "--wait").OK(t)
		equal(t, "the state", s.Node(m.uuid).ProvisionState, node.Manageable)

		s.CLI("node", "maintenance", "on", m.name, "--reason", "a fan").OK(t)
		equal(t, "the reason", s.Node(m.uuid).MaintenanceReason, "a fan")
		s.API(http.StatusConflict, http.MethodPut, path+"/power", client.StateRequest{Target: "power on", BySelection: true})
		s.API(http.StatusBadRequest, http.MethodPut, path+"/provision", client.StateRequest{Target: "active"})
		equal(t, "requests passed on", s.relay.count("PUT /v1/nodes/"+m.uuid+"/states/power"), 0)
		s.CLI("node", "maintenance", "off", m.name).OK(t)

		s.CLI("node", "power", "on", m.name+"*", "--yes", "--wait").OK(t)
		equal(t, "power", s.Node(m.uuid).PowerState, node.PowerOn)
		s.CLI("node", "power", "off", m.name, "--soft", "--wait").OK(t)
		equal(t, "power", s.Node(m.uuid).PowerState, node.PowerOff)

		s.CLI("node", "adopt", m.name, "--wait").OK(t)
		equal(t, "the state", s.Node(m.uuid).ProvisionState, node.Active)
		s.CLI("node", "undeploy", m.name, "--wait").OK(t)
		equal(t, "the state", s.Node(m.uuid).ProvisionState, node.Available)
	})
}
