package ironic_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

const disallowed = "the call is disallowed by policy"

func testRefusals(t *testing.T, s site) {
	s.run(t, "S08 a node that Ironic is inspecting itself", func(t *testing.T, s site) {
		m := s.manageable(node.Node{})
		s.Provision(m.uuid, "inspect", node.InspectWait)
		s.awaitWaiting(m)
		s.awaitPower(m, node.PowerOn)

		// Debian's Ironic waits only with the interface "inspector". So a second Muster, which
		// has no run for the node, is shown the real node with the interface of a later Ironic.
		other := startSite(t, s.ironic)
		other.relay.inject("GET /v1/nodes/"+m.uuid, always, func(w http.ResponseWriter) bool {
			var doc object
			reply, err := Try(http.MethodGet, s.ironic.URL+"/v1/nodes/"+m.uuid, nil, "X-OpenStack-Ironic-API-Version: 1.82")
			if err := errors.Join(err, jsondoc.Decode(reply.Body, &doc)); err != nil {
				return answer(w, http.StatusBadRequest, err.Error())
			}
			doc["inspect_interface"] = "agent"
			_ = json.NewEncoder(w).Encode(doc)
			return true
		})
		path := "/v1/introspection/" + m.uuid
		for _, query := range []string{"", "?manage_boot=false"} {
			Contains(t, string(other.API(http.StatusBadRequest, http.MethodPost, path+query, nil).Body), "Ironic is inspecting", "inspect_interface=agent")
		}
		other.API(http.StatusNotFound, http.MethodPost, path+"/abort", nil)
		n := s.Node(m.uuid)
		equal(t, "writes, power and state", []any{other.relay.count("PUT "), n.PowerState, n.ProvisionState}, []any{0, node.PowerOn, node.InspectWait})
	})
	s.run(t, "S19 a 403 for a port is a warning", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		update := "PATCH /v1/ports/" + s.Ports(m.uuid)[m.macs[0]].UUID
		s.relay.refuse(update, always, http.StatusForbidden, disallowed)
		s.inspect(m, object{"/inventory/interfaces/0/lldp": fullLLDP})
		Contains(t, s.timeline(m), "port "+m.macs[0]+" was not updated", disallowed)
		equal(t, "attempts", s.relay.count(update), 1)
	})
	s.run(t, "S19 a 403 for traits keeps what the hooks found", func(t *testing.T, s site) {
		m := s.enrol(node.Node{Extra: object{"wanted_trait": "CUSTOM_DENIED"}})
		traits := "PUT /v1/nodes/" + m.uuid + "/traits"
		s.relay.refuse(traits, always, http.StatusForbidden, disallowed)
		s.Inspect(m.uuid, m.report(nil))
		Contains(t, s.AwaitError(m.uuid), disallowed)
		equal(t, "attempts and cpus", []any{s.relay.count(traits), s.Node(m.uuid).Properties["cpus"]}, []any{1, jsondoc.Int(8)})
	})
	s.run(t, "S19 a 403 for the boot device, then for the node", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		device := "PUT /v1/nodes/" + m.uuid + "/management/boot_device"
		s.relay.refuse(device, always, http.StatusForbidden, disallowed)
		s.Begin(m.uuid)
		Contains(t, s.AwaitError(m.uuid), disallowed)
		equal(t, "attempts", s.relay.count(device), 1)

		s.relay.refuse("GET /v1/nodes/"+m.uuid, always, http.StatusForbidden, disallowed)
		Contains(t, string(s.API(http.StatusServiceUnavailable, http.MethodPost, "/v1/introspection/"+m.uuid, nil).Body), disallowed)
	})
	s.run(t, "S19 abort says when it has no effect", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		arrived, release := s.relay.hold(t, "PATCH /v1/nodes/"+m.uuid)
		s.Inspect(m.uuid, m.report(nil))
		<-arrived
		reply := s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+m.uuid+"/abort", nil)
		Contains(t, string(reply.Body), `"aborted":false`, `"state":"processing"`, "is being processed")
		release()
		s.Await(m.uuid, run.Finished)
		Contains(t, s.CLI("abort", m.name).OK(t), "no effect: the inspection has already ended")
		Contains(t, s.CLI("abort", m.name, "-o", "json").OK(t), `"no_effect"`)

		s.awaitPower(m, node.PowerOff)
		s.Begin(m.uuid)
		Contains(t, s.CLI("abort", m.name).OK(t), m.name+": abort requested")
	})
}
