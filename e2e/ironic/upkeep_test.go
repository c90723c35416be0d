package ironic_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/node"
	"muster/internal/run"
)

func testUpkeep(t *testing.T, ironic peer.Ironic) {
	hostsdir := t.TempDir()
	s := startSite(t, ironic, "ironic.forget_period=2s", "ironic.forget_after=2s",
		"pxe_filter.driver=dnsmasq", "pxe_filter.hostsdir="+hostsdir, "pxe_filter.sync_period=2s",
		"inspection.hooks=$all_hooks", "inspection.add_ports=pxe", "inspection.keep_ports=present", "inspection.permit_active=true")
	hostFile := func(mac string) string {
		text, _ := os.ReadFile(filepath.Join(hostsdir, mac))
		return string(text)
	}
	isBlocked := func(mac string) bool { return strings.Contains(hostFile(mac), "ignore") }

	s.run(t, "F32 the port list fails", func(t *testing.T, s site) {
		const listing = "GET /v1/ports?fields"
		known := s.enrol(node.Node{})
		Eventually(t, "the idle node to be blocked", func() bool { return isBlocked(known.macs[0]) })

		mend, before := s.relay.refuse(listing, always, http.StatusBadRequest, "the database is gone"), s.relay.count(listing)
		Eventually(t, "a cycle to fail", func() bool { return s.relay.count(listing) > before+1 })
		late := s.enrol(node.Node{})
		equal(t, "blocked while the list fails", isBlocked(known.macs[0]), true)
		s.Begin(known.uuid)
		s.Await(known.uuid, run.Waiting)
		equal(t, "host file while waiting", strings.TrimSpace(hostFile(known.macs[0])), known.macs[0])
		s.Report(known.report(nil))
		s.Await(known.uuid, run.Finished)
		equal(t, "blocked afterwards, and the unlisted port's file", []any{isBlocked(known.macs[0]), hostFile(late.macs[0])}, []any{true, ""})

		mend()
		Eventually(t, "the next cycle to block the new port", func() bool { return isBlocked(late.macs[0]) })
	})
	s.run(t, "F15 LLDP on a NIC without a port, and a port that has gone", func(t *testing.T, s site) {
		m := s.enrol(node.Node{})
		s.Metal(http.StatusCreated, http.MethodPost, "/v1/ports", object{"node_uuid": m.uuid, "address": "52:54:00:06:ff:01"})
		s.inspect(m, object{"/inventory/interfaces/0/lldp": fullLLDP, "/inventory/interfaces/1/lldp": fullLLDP})
		ports := s.Ports(m.uuid)
		equal(t, "ports and link", []any{len(ports), ports[m.macs[0]].LocalLinkConnection["port_id"]}, []any{1, "Ethernet1"})
		Contains(t, s.timeline(m), "interface eno2: its link was not recorded")
	})
	s.run(t, "F30 with permit_active", func(t *testing.T, s site) {
		m := s.reportOnceActive()
		s.Await(m.uuid, run.Finished)
		n, ports := s.Node(m.uuid), s.Ports(m.uuid)
		equal(t, "power, cpu_arch, ports and link", []any{n.PowerState, n.Properties["cpu_arch"], len(ports), len(ports[m.macs[0]].LocalLinkConnection)},
			[]any{node.PowerOn, "x86_64", 2, 0})
	})
	t.Run("S09 a login that sees no nodes", func(t *testing.T) {
		t.Parallel()
		testLossOfAllNodes(t, startSite(t, ironic, "ironic.forget_period=1s", "ironic.forget_after=1s"))
	})
	s.run(t, "deleted nodes are forgotten", func(t *testing.T, s site) {
		const laterPage = "GET /v1/nodes?fields=uuid&marker="
		for range 5 { // so that the listing has a later page
			s.enrol(node.Node{})
		}
		kept, deleted := s.enrol(node.Node{}), s.enrol(node.Node{})
		s.inspect(kept, nil)
		s.inspect(deleted, nil)
		s.awaitPower(deleted, node.PowerOff)

		mend, before := s.relay.refuse(laterPage, always, http.StatusBadRequest, "the database is gone"), s.relay.count(laterPage)
		awaitListings := func() {
			Eventually(t, "two more listings", func() bool { return s.relay.count(laterPage) > before+1 })
			before = s.relay.count(laterPage)
		}
		awaitListings() // those that began earlier have ended
		s.Metal(http.StatusNoContent, http.MethodDelete, "/v1/nodes/"+deleted.uuid, nil)
		awaitListings()
		equal(t, "state after a partial listing", s.Status(deleted.uuid).State, run.Finished)

		mend()
		Eventually(t, "the deleted node to be forgotten", func() bool {
			reply, _ := Try(http.MethodGet, s.Introspection+"/v1/introspection/"+deleted.uuid, nil)
			return reply.Status == http.StatusNotFound
		})
		s.API(http.StatusNotFound, http.MethodGet, "/v1/introspection/"+deleted.uuid+"/data", nil)
		s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+kept.uuid+"/data", nil)
	})
}

func testLossOfAllNodes(t *testing.T, s site) {
	const listing = "GET /v1/nodes?fields=uuid"
	kept := s.enrol(node.Node{})
	unwanted := s.enrol(node.Node{})
	s.inspect(kept, nil)
	s.inspect(unwanted, nil)
	metrics := func() string { return string(s.API(http.StatusOK, http.MethodGet, "/metrics", nil).Body) }

	// This is how a later Ironic than Debian's answers a login that is scoped to a project.
	showNodes := s.relay.refuse("GET /v1/nodes/", always, http.StatusNotFound, "Node x could not be found.")
	showList := s.relay.inject(listing, always, func(w http.ResponseWriter) bool {
		fmt.Fprint(w, `{"nodes": []}`)
		return true
	})
	Eventually(t, "the alarm", func() bool { return strings.Contains(metrics(), "muster_ironic_missing_alarm 1") })
	before := s.relay.count(listing)
	Eventually(t, "ironic.forget_after to pass", func() bool { return s.relay.count(listing) > before+2 })
	Contains(t, s.CLI("node", "missing").OK(t), "Most nodes have gone missing", kept.name, unwanted.uuid, "only by muster node forget")

	Contains(t, s.CLI("node", "forget", unwanted.name).OK(t), "forgotten")
	showList()
	showNodes()
	Eventually(t, "the other node to be back", func() bool { return strings.Contains(metrics(), "muster_ironic_missing_nodes 0") })
	s.API(http.StatusOK, http.MethodGet, "/v1/introspection/"+kept.uuid+"/data", nil)
	s.API(http.StatusNotFound, http.MethodGet, "/v1/introspection/"+unwanted.uuid+"/data", nil)
}
