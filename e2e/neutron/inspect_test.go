package neutron_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "muster/e2e/harness"
	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

// beginStalled starts an inspection whose port never comes up, and returns the port.
func (c scene) beginStalled() string {
	c.neutron.outcome(c.t, c.mac, "stall")
	c.Begin(c.uuid)
	Eventually(c.t, "the attach to wait", func() bool {
		changes := c.network().Changes
		return len(changes) > 0 && changes[0].Detail != ""
	})
	return c.neutron.expectPorts(c.t, c.uuid, 1)[0].ID
}

// unstall gives a port a new profile, so that Neutron binds it again. This time the switch does its work.
func (c scene) unstall(vif string) {
	c.neutron.outcome(c.t, c.mac, "active")
	Expect(c.t, http.StatusOK, http.MethodPut, c.neutron.url("ports/"+vif), `{"port": {"binding:profile": {"again": true}}}`, "Content-Type: application/json")
}

// finish posts the report of a machine that has booted once, and checks that the run leaves nothing.
func (c scene) finish() {
	c.t.Helper()
	c.Await(c.uuid, run.Waiting)
	c.expect("status in Neutron", c.neutron.expectPorts(c.t, c.uuid, 1)[0].Status, neutron.Active)
	c.Report(c.server.Report())
	c.Await(c.uuid, run.Finished)
	c.expectDetached()
	c.expect("boots", c.server.Boots(), 1)
	c.expect("power", c.server.Power(), node.PowerOff)
}

func powerOnWaitsForThePort(c scene) {
	c.Metal(http.StatusOK, http.MethodPatch, "/v1/ports/"+c.Ports(c.uuid)[c.mac].UUID,
		`[{"op": "add", "path": "/local_link_connection", "value": {"switch_id": "02:00:00:00:00:aa", "port_id": "Eth1/7"}}]`)
	vif := c.beginStalled()
	c.expect("waiting_for", c.waitingFor(), "[network.add_inspection_network]")
	c.expect("state", c.Status(c.uuid).State, run.Starting)
	Contains(c.t, string(Expect(c.t, http.StatusOK, http.MethodGet, c.neutron.url("ports/"+vif), nil).Body), "Eth1/7", "ipxe.efi")

	c.unstall(vif)
	Eventually(c.t, "the power-on", func() bool {
		booted := c.server.Boots() > 0 // read first, so that a port that is down now was down then
		if status := c.neutron.portsOn(c.t, c.uuid)[0].Status; booted && status != neutron.Active {
			c.t.Fatalf("powered on while the port is %s", status)
		}
		return booted
	})
	info := c.Ports(c.uuid)[c.mac].InternalInfo
	c.expect("network_status", info["network_status"], neutron.Active)
	c.expect("inspection_vif_port_id", info["inspection_vif_port_id"], vif)
	c.expect("waiting_for", c.waitingFor(), "<nil>")
	c.expectFailure(c.change("add-provisioning"), "is being inspected")
	c.finish()
	Contains(c.t, c.CLI("timeline", c.uuid).OK(c.t), vif+" for "+c.mac+" is ACTIVE", "remove_inspection_network: no port is left")
}

func failsWith(outcome string, words ...string) func(scene) {
	return func(c scene) {
		c.neutron.outcome(c.t, c.mac, outcome)
		c.Begin(c.uuid)
		failure := c.AwaitError(c.uuid)
		c.t.Log(failure)
		Contains(c.t, failure, append(words, "could not attach the node to the inspection network", c.mac)...)
		c.expectDetached()
		c.expect("boots", c.server.Boots(), 0)
	}
}

func abortDuringTheAttach(c scene) {
	c.beginStalled()
	c.CLI("abort", c.uuid).OK(c.t)
	c.expect("error", c.AwaitError(c.uuid), "Canceled by operator")
	c.expectDetached()
	c.expect("boots", c.server.Boots(), 0)
}

func terminatedWorkflow(c scene) {
	c.beginStalled()
	if err := Temporal(c.t, c.dev.Temporal).TerminateWorkflow(c.t.Context(), c.Timeline(c.uuid).WorkflowID, "", "a test"); err != nil {
		c.t.Fatal(err)
	}
	Contains(c.t, c.AwaitError(c.uuid), "terminated")
	c.expectDetached()
}

func deletedDuringAnInspection(c scene) {
	c.Begin(c.uuid)
	c.Await(c.uuid, run.Waiting)
	c.neutron.expectPorts(c.t, c.uuid, 1)
	Eventually(c.t, "the deletion", func() bool { return c.CLI("node", "delete", c.uuid).Status == 0 })
	c.neutron.expectPorts(c.t, c.uuid, 0)
}

// callerBoots also has one run replace another, which must leave its successor's port alone.
func callerBoots(c scene) {
	start := "/v1/introspection/" + c.uuid + "?manage_boot=false"
	c.neutron.outcome(c.t, c.mac, "refuse")
	Contains(c.t, string(c.API(http.StatusServiceUnavailable, http.MethodPost, start, nil).Body), "refused to bind")
	c.AwaitError(c.uuid)

	c.neutron.outcome(c.t, c.mac, "active")
	c.API(http.StatusAccepted, http.MethodPost, start, nil)
	first := c.neutron.expectPorts(c.t, c.uuid, 1)[0]
	c.expect("status at the reply", first.Status, neutron.Active)

	c.Begin(c.uuid)
	c.Await(c.uuid, run.Waiting)
	c.expect("the successor has the first run's port", c.neutron.expectPorts(c.t, c.uuid, 1)[0].ID == first.ID, false)
	c.finish()
}

// restartWhileWaiting loses the event too, as Neutron drops a batch that nobody takes.
func restartWhileWaiting(c scene) {
	vif := c.beginStalled()
	c.dev.Kill()
	c.unstall(vif)
	Eventually(c.t, "the port to come up", func() bool { return c.neutron.portsOn(c.t, c.uuid)[0].Status == neutron.Active })
	c.expect("boots", c.server.Boots(), 0)
	c.dev.Restart()
	c.Await(c.uuid, run.Waiting)
	c.expect("port", c.neutron.expectPorts(c.t, c.uuid, 1)[0].ID, vif)
	c.finish()
}

func crashDuringCreate(c scene) {
	var creates atomic.Int32
	c.neutron.meddleWith(c.t, func(w http.ResponseWriter, r *http.Request, neutron http.Handler) {
		if r.Method == http.MethodPost && creates.Add(1) == 1 {
			neutron.ServeHTTP(httptest.NewRecorder(), r)
			c.dev.Kill()
			return
		}
		neutron.ServeHTTP(w, r)
	})
	c.Begin(c.uuid)
	c.dev.Wait()
	c.dev.Restart()
	c.finish()
	c.expect("creates", creates.Load(), int32(1))
}

func failedDetach(c scene) {
	vif := c.beginStalled()
	mend := c.neutron.meddleWith(c.t, func(w http.ResponseWriter, r *http.Request, neutron http.Handler) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, vif) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		neutron.ServeHTTP(w, r)
	})
	c.AwaitError(c.uuid)
	Contains(c.t, c.CLI("timeline", c.uuid).OK(c.t), "warning: could not detach the node from the inspection network", "Neutron answered 503")
	c.neutron.expectPorts(c.t, c.uuid, 1)
	c.expect("leaving", strings.Join(c.network().Leaving, ","), network.Inspection)
	mend()
	Eventually(c.t, "the repair", func() bool { return len(c.network().Leaving) == 0 })
	c.expectDetached()
}

const otherPort = "00000000-0000-4000-8000-000000000001"

func event(name, vif, mac, status string) jsondoc.Object {
	return jsondoc.Object{"event": name, "port_id": vif, "mac_address": mac, "status": status, "binding:vnic_type": "baremetal"}
}

func batch(events ...any) jsondoc.Object { return jsondoc.Object{"events": events} }

func falseEvents(c scene) {
	vif := c.beginStalled()
	post := func(status int, events ...any) string {
		c.t.Helper()
		return string(c.Metal(status, http.MethodPost, "/v1/events", batch(events...)).Body)
	}
	up := event("network.bind_port", vif, strings.ToUpper(c.mac), "ACTIVE")
	stranger := event("network.bind_port", otherPort, "02:00:00:00:00:99", "ACTIVE")
	Contains(c.t, post(http.StatusBadRequest), "one or more")
	Contains(c.t, post(http.StatusBadRequest, up, jsondoc.Object{"event": "storage.attach"}), "events[1]", "storage.attach")
	Contains(c.t, post(http.StatusBadRequest, event("network.melt_port", vif, c.mac, "ACTIVE")), "network.bind_port")
	Contains(c.t, post(http.StatusBadRequest, event("network.bind_port", vif, "eth0", "ACTIVE")), "mac_address")
	Contains(c.t, post(http.StatusBadRequest, 7), "an event is an object")
	Contains(c.t, post(http.StatusNotFound, stranger), "02:00:00:00:00:99")
	Expect(c.t, http.StatusNotFound, http.MethodPost, c.Baremetal+"/v1/events", batch(up), "OpenStack-API-Version: baremetal 1.53")

	post(http.StatusNoContent, stranger,
		event("network.bind_port", otherPort, c.mac, "ACTIVE"), event("network.delete_port", vif, c.mac, "DELETED"), event("network.bind_port", vif, c.mac, "DOWN"))
	c.expect("network_status", c.network().Ports[0].Status, neutron.Down)
	Contains(c.t, c.dev.Output(), "stale: the Neutron port for this MAC is "+vif, "unexpected: the node is waiting for network.bind_port", "reason=repeated")

	// An event that Neutron does not bear out is recorded, then corrected, and boots nothing.
	post(http.StatusNoContent, up)
	Eventually(c.t, "the workflow to look", func() bool { return c.network().Ports[0].Status == neutron.Down })
	c.CLI("abort", c.uuid).OK(c.t)
	c.AwaitError(c.uuid)
	c.expect("boots", c.server.Boots(), 0)
}
