//go:build linux

package metal

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

// site is muster dev with a filter, dnsmasq behind it, and two enrolled nodes.
type site struct {
	*harness.Dev
	client  lab.Client
	dnsmasq lab.Dnsmasq
}

func startSite(t *testing.T, driver string, settings ...string) site {
	network := lab.NewNetwork(t)
	s := site{client: network.Client(), dnsmasq: network.Self().StartDnsmasq()}
	s.Dev = harness.StartDev(t, append(settings,
		"pxe_filter.driver="+driver, "pxe_filter.interface="+lab.Interface, "pxe_filter.hostsdir="+s.dnsmasq.Hostsdir)...)
	s.Enrol(node.Node{Name: "inspected"}, inspected)
	s.Enrol(node.Node{Name: "idle"}, idle)
	return s
}

func (s site) begin() {
	s.Begin("inspected")
	s.Await("inspected", run.Waiting)
}

func eachDriver(t *testing.T, test func(t *testing.T, driver string)) {
	for _, driver := range []string{"iptables", "dnsmasq"} {
		t.Run(driver, func(t *testing.T) { test(t, driver) })
	}
}

func TestOnlyANodeUnderInspectionGetsALease(t *testing.T) {
	eachDriver(t, func(t *testing.T, driver string) {
		// Without periodic syncs, every change is the workflow's doing.
		s := startSite(t, driver, "pxe_filter.sync_period=0")
		s.client.Expect(nil, macs(inspected, unknown))
		s.begin()
		s.client.Expect(macs(inspected, unknown), macs(idle))

		// Another run keeps unknown machines served, which the ports just found no longer are.
		const secondNIC = "52:54:00:00:1f:0b"
		s.Begin("idle")
		s.Report(report(inspected, secondNIC))
		s.Await("inspected", run.Finished)
		s.client.Expect(nil, macs(inspected, secondNIC))
		s.client.Expect(macs(idle, unknown), nil)

		s.CLI("abort", "idle").OK(t)
		s.AwaitError("idle")
		s.client.Expect(nil, macs(idle, unknown))

		s.begin()
		s.client.Expect(macs(inspected), nil)
		s.Terminate()
		s.client.Expect(nil, macs(inspected))
	})
}

func TestDenyUnknownMACs(t *testing.T) {
	eachDriver(t, func(t *testing.T, driver string) {
		s := startSite(t, driver, "pxe_filter.deny_unknown_macs=true")
		s.begin()
		s.client.Expect(macs(inspected), macs(idle, unknown))
	})
}

func TestDiscoveryServesUnknownMachinesAtAnyTime(t *testing.T) {
	eachDriver(t, func(t *testing.T, driver string) {
		s := startSite(t, driver, "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware", "pxe_filter.sync_period=200ms")
		s.client.Expect(macs(unknown), nil)
		harness.Eventually(t, "a periodic sync to block the new port", func() bool { return !s.client.Served(idle) })
		s.client.Expect(macs(unknown), nil)
	})
}

// F31: a port is deleted while nothing is being inspected, and an earlier process left a file.
func TestADeletedPortStaysBlocked(t *testing.T) {
	s := startSite(t, "dnsmasq", "pxe_filter.sync_period=200ms")
	path := func(name string) string { return filepath.Join(s.dnsmasq.Hostsdir, name) }
	await := func(name, want string) {
		t.Helper()
		harness.Eventually(t, name+" to hold "+want, func() bool {
			text, _ := os.ReadFile(path(name))
			return string(text) == want
		})
	}
	allow := func(mac string) {
		if err := os.WriteFile(path(mac), []byte(mac+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	await(idle, idle+",ignore\n")
	s.Metal(http.StatusNoContent, http.MethodDelete, "/v1/ports/"+s.Ports("idle")[idle].UUID, nil)
	allow(idle) // so that only a sync after the deletion can pass
	await(idle, idle+",ignore\n")
	await("unknown_hosts_filter", "*:*:*:*:*:*,ignore\n")
	s.client.Expect(nil, macs(idle))

	s.Kill()
	allow(unknown)
	s.client.Expect(macs(unknown), nil)
	s.Argv = append(s.Argv, harness.Set("pxe_filter.dnsmasq_pid_file="+s.dnsmasq.PIDFile)...)
	s.Restart()
	await(unknown, "")
	s.client.Expect(nil, macs(unknown))
}
