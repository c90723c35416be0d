package core_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

func reportOf(mac, more string) string {
	return fmt.Sprintf(`{"inventory": {"interfaces": [{"name": "eno1", "mac_address": %q}]%s}}`, mac, more)
}

func TestOddInputAndMachinesInService(t *testing.T) {
	t.Parallel()
	hostsdir := t.TempDir()
	d := StartDev(t, "inspection.permit_active=true", "policies.timeout=1s",
		"pxe_filter.driver=dnsmasq", "pxe_filter.hostsdir="+hostsdir, "pxe_filter.sync_period=1s")
	each := func(name string, test func(t *testing.T, s Service)) {
		t.Run(name, func(t *testing.T) { test(t, d.On(t)) })
	}
	isServed := func(mac string) bool {
		text, _ := os.ReadFile(filepath.Join(hostsdir, mac))
		return !strings.Contains(string(text), "ignore")
	}
	each("S04 the filter does not serve a node in service", func(t *testing.T, s Service) {
		const listenMAC, adoptedMAC = "52:54:00:12:04:01", "52:54:00:12:04:02"
		listening, adopted := s.Enrol(node.Node{}, listenMAC), s.Enrol(node.Node{}, adoptedMAC)
		for _, uuid := range []string{listening, adopted} {
			s.Provision(uuid, "manage", node.Manageable)
		}
		s.Provision(listening, "adopt", node.Active)
		s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+listening+"?manage_boot=false", nil)
		s.Begin(adopted)
		s.Await(adopted, run.Waiting)
		if isServed(listenMAC) || !isServed(adoptedMAC) {
			t.Fatalf("served: the node in service %t, the one under inspection %t", isServed(listenMAC), isServed(adoptedMAC))
		}
		s.Provision(adopted, "adopt", node.Active)
		Eventually(t, "the filter to close", func() bool { return !isServed(adoptedMAC) })
	})
	each("S07 an imported node in service is not rebooted", func(t *testing.T, s Service) {
		s.CLI("node", "import", WriteFile(t, "nodes.csv", "name,driver,mac,provision_state\nlive,fake-hardware,52:54:00:12:07:01,active\n")).OK(t)
		s.API(http.StatusBadRequest, http.MethodPost, "/v1/introspection/live", nil)
	})
	each("S10 the same bytes for the node that has the port now", func(t *testing.T, s Service) {
		const mac = "52:54:00:12:10:01"
		first, second := s.Enrol(node.Node{}, mac), s.Enrol(node.Node{})
		s.Inspect(first, reportOf(mac, ""))
		s.Await(first, run.Finished)
		s.Metal(http.StatusOK, http.MethodPatch, "/v1/ports/"+s.Ports(first)[mac].UUID, []jsondoc.Object{{"op": "replace", "path": "/node_uuid", "value": second}})
		s.Begin(second)
		if got := s.Report(reportOf(mac, "")); got != second {
			t.Errorf("the report went to %s, want %s", got, second)
		}
	})
	each("S19 an abort says when it has no effect", func(t *testing.T, s Service) {
		const mac = "52:54:00:12:19:01"
		uuid := s.Enrol(node.Node{}, mac)
		s.Inspect(uuid, reportOf(mac, ""))
		s.Await(uuid, run.Finished)
		if said := s.CLI("abort", uuid).OK(t); strings.Contains(said, "abort requested") {
			t.Errorf("it said: %s", said)
		}
	})
	each("S32 a protected node stays in service", func(t *testing.T, s Service) {
		uuid := s.Enrol(node.Node{})
		s.Provision(uuid, "manage", node.Manageable)
		s.Provision(uuid, "adopt", node.Active)
		s.Metal(http.StatusOK, http.MethodPatch, "/v1/nodes/"+uuid, `[{"op": "replace", "path": "/protected", "value": true}]`)
		s.Metal(http.StatusForbidden, http.MethodPut, "/v1/nodes/"+uuid+"/states/provision", `{"target": "deleted"}`)
	})
	each("S25 a search that doubles a string", func(t *testing.T, s Service) {
		expression := `s0 := "abcd"`
		for i := range 26 {
			expression += fmt.Sprintf(`; s%d := concat("", [s%d, s%[2]d])`, i+1, i)
		}
		result := s.CLI("fleet", "find", "count([1 | "+expression+"]) > 0")
		Contains(t, result.Stdout+result.Stderr, "policies.memory_mib")
	})
	each("S23 one number in one report", func(t *testing.T, s Service) {
		const mac = "52:54:00:12:23:01"
		uuid := s.Enrol(node.Node{}, mac)
		s.Inspect(uuid, reportOf(mac, `, "disks": [{"name": "/dev/sda", "wear": 1e9999999}]`))
		s.Await(uuid, run.Finished)
		s.CLI("fleet", "find", "some disk in input.inventory.disks; disk.wear > 90")
		s.API(http.StatusOK, http.MethodGet, "/readyz", nil)
	})
}

// A stand-in plays Ironic here, as Debian's is older than the rules by which a login sees no nodes.
func TestS09ALoginThatSeesNoNodesErasesNothing(t *testing.T) {
	t.Parallel()
	const uuid = "11111111-1111-4111-8111-111111111111"
	var blind atomic.Bool
	var denials atomic.Int32
	ironic := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v1/nodes" && blind.Load():
			denials.Add(1)
			_, _ = io.WriteString(w, `{"nodes": []}`)
		case blind.Load():
			http.Error(w, `{"error_message": "{\"faultstring\": \"Node could not be found.\"}"}`, http.StatusNotFound)
		default:
			fmt.Fprintf(w, `{"uuid": %q, "driver": "ipmi", "provision_state": "manageable", "nodes": [{"uuid": %[1]q}], "ports": [{"address": "52:54:00:12:09:01"}]}`, uuid)
		}
	}))
	defer ironic.Close()
	d := StartDev(t, "ironic.url="+ironic.URL, "ironic.forget_period=1s")
	d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"?manage_boot=false", nil)
	d.Report(reportOf("52:54:00:12:09:01", ""))
	Eventually(t, "the run to end", func() bool { return d.Status(uuid).Finished })

	blind.Store(true)
	Eventually(t, "a pass to end, and another to begin", func() bool {
		d.Status(uuid) // It fails once the run has gone.
		return denials.Load() > 1
	})
	Contains(t, d.Output(), uuid)
	Contains(t, string(d.API(http.StatusOK, http.MethodGet, "/metrics", nil).Body), "muster_ironic_missing_alarm 1")
}
