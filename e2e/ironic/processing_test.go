package ironic_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

// sitePolicy acts only on the nodes that ask for it.
const sitePolicy = `package muster.site

big if { input.node.extra.judge; input.inventory.memory.physical_mb >= 4096 }

traits contains "CUSTOM_BIG" if big
attributes["/extra/size"] := "big" if big
attributes["/resource_class"] := "big" if big
maintenance contains "memory has gone" if { input.node.extra.judge; some c in input.changes; c.lost }

attributes["/extra/found"] := true if input.node.auto_discovered

attributes["/name"] := input.node.extra.wanted_name
traits contains "CUSTOM_RENAMED" if input.node.extra.wanted_name

attributes["/extra/tagged"] := true if input.node.extra.wanted_trait
traits contains input.node.extra.wanted_trait
`

func testProcessing(t *testing.T, s site) {
	s.run(t, "policy effects are applied and undone", testEffects)
	s.run(t, "a name that is taken", func(t *testing.T, s site) {
		m := s.enrol(node.Node{Extra: object{"wanted_name": s.enrol(node.Node{}).name}})
		s.Inspect(m.uuid, m.report(nil))
		Contains(t, s.AwaitError(m.uuid), "already exists")
		n := s.Node(m.uuid)
		equal(t, "name, traits and cpus", []any{n.Name, len(n.Traits), n.Properties["cpus"]}, []any{m.name, 0, jsondoc.Int(8)})
	})
	s.run(t, "a trait that Ironic does not know", func(t *testing.T, s site) {
		m := s.enrol(node.Node{Extra: object{"wanted_trait": "HW_CPU_X86_NO_SUCH_THING"}})
		s.Inspect(m.uuid, m.report(nil))
		Contains(t, s.AwaitError(m.uuid), "HW_CPU_X86_NO_SUCH_THING")
		n := s.Node(m.uuid)
		equal(t, "extra.tagged and cpus", []any{n.Extra["tagged"], n.Properties["cpus"]}, []any{nil, jsondoc.Int(8)})
	})
	s.run(t, "a MAC that another node has", func(t *testing.T, s site) {
		const shared = "fa:4b:7f:00:06:01"
		owner, m := s.Enrol(node.Node{}, shared), s.enrol(node.Node{})
		s.inspect(m, object{"/inventory/interfaces/1/mac_address": shared})
		Contains(t, s.timeline(m), "port "+shared+" was not created", owner)
	})
	s.run(t, "discovery", func(t *testing.T, s site) {
		listings := func() int { return s.relay.count("GET /v1/nodes?") + s.relay.count("GET /v1/ports?") }
		before := listings()
		m := newMachine()
		report := m.report(object{"/inventory/bmc_address": "198.18.6.1"})
		m.uuid = s.Report(report)
		s.Await(m.uuid, run.Finished)
		n := s.Node(m.uuid)
		equal(t, "node", []any{n.ProvisionState, n.DriverInfo, n.Extra, len(s.Ports(m.uuid))},
			[]any{node.Enroll, object{"ipmi_address": "198.18.6.1"}, object{"found": true}, 2})
		equal(t, "a repeat's node", s.Report(report), m.uuid)
		equal(t, "listings of the fleet", listings()-before, 0)
		s.inspect(m, nil)
		equal(t, "extra after a second inspection", s.Node(m.uuid).Extra, object{"found": true})
	})
	s.run(t, "inspect --wait", func(t *testing.T, s site) {
		server := s.Simulate(sim.Options{Count: 1})[0]
		uuid := s.Enrol(node.Node{Name: "simulated"}, server.Ports()[0].Address)
		command := Start(t, Muster(t), "inspect", "--wait", "simulated", "--url", s.Introspection)
		s.awaitWaiting(machine{uuid: uuid})
		_, err := server.Post(t.Context()) // Ironic's fake driver powers nothing
		check(t, err)
		equal(t, "exit status", command.Wait(), 0)
		Contains(t, s.CLI("show", "simulated").OK(t), server.Ports()[0].Address)
	})
	s.run(t, "refused starts", func(t *testing.T, s site) {
		for _, unknown := range []string{"nope", "detail", "a%3Fb", "00000000-0000-4000-8000-000000000000"} {
			Contains(t, string(s.API(http.StatusNotFound, http.MethodPost, "/v1/introspection/"+unknown, nil).Body), "was not found in Ironic")
		}
		m := s.enrol(node.Node{Driver: "ipmi"})
		Contains(t, string(s.API(http.StatusBadRequest, http.MethodPost, "/v1/introspection/"+m.uuid, nil).Body), "ipmi_address")
		s.API(http.StatusNotFound, http.MethodGet, "/v1/introspection/"+m.uuid, nil)
	})
}

func testEffects(t *testing.T, s site) {
	m := s.enrol(node.Node{Extra: object{"judge": true}})
	s.inspect(m, object{"/inventory/interfaces/1/lldp": fullLLDP})
	n := s.Node(m.uuid)
	equal(t, "effects", []any{n.Traits, n.Extra["size"], n.Text("resource_class")}, []any{[]string{"CUSTOM_BIG"}, "big", "big"})
	second := s.Ports(m.uuid)[m.macs[1]]
	equal(t, "the new port", []any{second.PXEEnabled, second.LocalLinkConnection}, []any{false, object{"switch_id": "52:54:00:00:0f:01", "port_id": "Ethernet1"}})

	s.CLI("reapply", "--wait", m.name).OK(t)
	equal(t, "PATCHes, after a run that changes nothing", s.relay.count("PATCH /v1/nodes/"+m.uuid), 1)

	Contains(t, s.CLI("policy", "explain", m.name).OK(t), "CUSTOM_BIG")
	Contains(t, s.CLI("fleet", "find", `"CUSTOM_BIG" in input.node.traits`).OK(t), m.name)
	Contains(t, s.CLI("fleet", "cabling").OK(t), m.name, "Ethernet1")
	draft := WriteFile(t, "new.rego", "package muster.draft\ntraits contains \"CUSTOM_DRAFT\" if input.node.extra.judge")
	Contains(t, s.CLI("policy", "plan", filepath.Dir(draft)).OK(t), "CUSTOM_DRAFT", m.name)

	s.inspect(m, object{"/inventory/memory/physical_mb": 2048})
	n = s.Node(m.uuid)
	equal(t, "effects", []any{len(n.Traits), n.Extra, n.Text("resource_class"), n.Maintenance}, []any{0, object{"judge": true}, "", true})
	Contains(t, n.MaintenanceReason, "memory has gone")
	Contains(t, s.CLI("diff", m.name).OK(t), "memory")
	s.CLI("history", m.name).OK(t)
	s.CLI("fleet", "outliers").OK(t)

	var names []string
	for range 6 { // more than one of Ironic's pages
		names = append(names, s.enrol(node.Node{}).name+" ")
	}
	Contains(t, s.CLI("node", "list").OK(t), append(names, m.name)...)
}

func testFieldFaults(t *testing.T, s site) {
	s.run(t, "F15 LLDP without a port ID, and a port that Ironic will not update", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		s.inspect(m, object{"/inventory/interfaces/0/lldp": fullLLDP[:1], "/inventory/interfaces/1/lldp": fullLLDP})
		ports := s.Ports(m.uuid)
		equal(t, "links", []any{len(ports[m.macs[0]].LocalLinkConnection), ports[m.macs[1]].LocalLinkConnection["port_id"]}, []any{0, "Ethernet1"})
		Contains(t, s.timeline(m), "interface eno1: its link was not recorded")

		s.relay.refuse("PATCH /v1/ports/"+ports[m.macs[0]].UUID, always, http.StatusBadRequest, "Invalid input")
		s.inspect(m, object{"/inventory/boot/pxe_interface": m.macs[1], "/boot_interface": m.macs[1]})
		Contains(t, s.timeline(m), "port "+m.macs[0]+" was not updated: Ironic: Invalid input")
		equal(t, "PXE on the other port", s.Ports(m.uuid)[m.macs[1]].PXEEnabled, true)
	})
	s.run(t, "F25 a new driver", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		s.API(http.StatusCreated, http.MethodPost, "/v1/rules", object{
			"conditions": []any{object{"op": "eq", "field": "node://name", "value": m.name}},
			"actions":    []any{object{"action": "set-attribute", "path": "driver", "value": "manual-management"}},
		})
		s.inspect(m, nil)
		n := s.Node(m.uuid)
		equal(t, "driver and interface", []string{n.Driver, n.Text("management_interface")}, []string{"manual-management", "noop"})
	})
	s.run(t, "F26 a locked node", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		path := "/v1/nodes/" + m.uuid
		s.relay.refuse("GET "+path, 2, http.StatusServiceUnavailable, "Resource temporarily unavailable, please retry.")
		for _, call := range []string{"PUT " + path + "/management/boot_device", "PUT " + path + "/states/power", "PATCH " + path} {
			s.relay.refuse(call, 2, http.StatusConflict, locked)
		}
		s.relay.refuse("PATCH "+path, 7, http.StatusConflict, `Cannot update node "x" while it is in state "inspecting".`)
		s.inspect(m, nil)
		s.awaitPower(m, node.PowerOff)
		equal(t, "cpus", s.Node(m.uuid).Properties["cpus"], any(jsondoc.Int(8)))
		Contains(t, s.timeline(m), "attempt 1 failed")
	})
	s.run(t, "F26 no boot device, no reboot", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		s.relay.refuse("PUT /v1/nodes/"+m.uuid+"/management/boot_device", always, http.StatusBadRequest, "Invalid boot device pxe specified.")
		s.Begin(m.uuid)
		Contains(t, s.AwaitError(m.uuid), "boot device", "Invalid boot device pxe")
		equal(t, "power calls", s.relay.count("PUT /v1/nodes/"+m.uuid+"/states/power"), 0)
	})
	s.run(t, "a node deployed under the lock is not rebooted", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		power := "PUT /v1/nodes/" + m.uuid + "/states/power"
		deployed := make(chan struct{})
		s.relay.inject(power, 1, func(w http.ResponseWriter) bool { <-deployed; return answer(w, http.StatusConflict, locked) })
		s.Begin(m.uuid)
		func() {
			defer close(deployed)
			Eventually(t, "the reboot call", func() bool { return s.relay.count(power) == 1 })
			s.Provision(m.uuid, "adopt", node.Active)
		}()
		Contains(t, s.AwaitError(m.uuid), `is now "active"`)
		equal(t, "power calls", s.relay.count(power), 1)
	})
	s.run(t, "F30 the node goes into service", func(t *testing.T, s site) {
		m := s.reportOnceActive()
		Contains(t, s.AwaitError(m.uuid), `is now "active"`)
		n := s.Node(m.uuid)
		equal(t, "power, properties and ports", []any{n.PowerState, len(n.Properties), len(s.Ports(m.uuid))}, []any{node.PowerOn, 0, 2})
	})
}

const locked = "Node x is locked by host peer, please retry after the current operation is completed."

// reportOnceActive has a waiting node go into service and then report. It has a port that the report lacks.
func (s site) reportOnceActive() machine {
	m := s.manageable(node.Node{})
	s.Metal(http.StatusCreated, http.MethodPost, "/v1/ports", object{"node_uuid": m.uuid, "address": strings.Replace(m.macs[1], "52", "56", 1)})
	s.Begin(m.uuid)
	s.Await(m.uuid, run.Waiting)
	s.awaitPower(m, node.PowerOn)
	s.Provision(m.uuid, "adopt", node.Active)
	s.Report(m.report(object{"/inventory/interfaces/0/lldp": fullLLDP}))
	return m
}
