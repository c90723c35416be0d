//go:build linux

package metal

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pin/tftp/v3"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

const askAgain = 200 * time.Millisecond

// textBootFiles returns a boot directory that serves clients which boot nothing. Its only loaders are iPXE's.
func textBootFiles(t testing.TB) string {
	dir := t.TempDir()
	files := filepath.Join(dir, string(ramdisk.X86_64))
	if err := os.Mkdir(files, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, file := range []ramdisk.File{ramdisk.Kernel, ramdisk.Ramdisk, ramdisk.IPXEBIOS, ramdisk.IPXEUEFI} {
		if err := os.WriteFile(filepath.Join(files, string(file)), []byte(file), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func startNetbootDev(t *testing.T, settings ...string) *harness.Dev {
	flags := harness.Set(append(settings, "auth.strategy=none")...)
	return harness.StartDevIn(t, t.TempDir(), append(flags, "--interface", lab.Interface)...)
}

func numberedMACs(group, count int) (macs []string) {
	for i := range count {
		macs = append(macs, fmt.Sprintf("52:54:00:%02x:%02x:%02x", group, i>>8, i&0xff))
	}
	return macs
}

func TestNetbootAnswersOnlyInspectionsAndExplainsTimeouts(t *testing.T) {
	network := lab.NewNetwork(t)
	network.Self()
	client := network.Client()
	network.Host(128) // It has the first address of the pool that Muster works out.
	stranger := network.Host(2)
	stranger.StartSiteDHCP("192.0.2.20,192.0.2.29")
	s := startNetbootDev(t, "boot.dir="+textBootFiles(t), "inspection.timeout=12s", "pxe_filter.sync_period=0")
	harness.Eventually(t, "a warning of the other server", func() bool { return strings.Contains(s.Output(), "netboot.mode=proxy\" server=192.0.2.2") })
	stranger.Plug(false)

	const (
		unplugged  = "52:54:00:00:2a:00"
		firstPort  = "52:54:00:00:3a:00"
		secondPort = "52:54:00:00:3a:01"
		late       = "52:54:00:00:4a:00"
	)
	// With the hosts at .128 and .250 and the first machine, these fill the pool.
	crowd := numberedMACs(0x10, 123)
	for name, ports := range map[string][]string{
		"inspected": {inspected}, "idle": {idle}, "unplugged": {unplugged}, "miswired": {firstPort}, "crowd": crowd, "late": {late},
	} {
		s.Enrol(node.Node{Name: name}, ports...)
	}
	begin := func(names ...string) {
		for _, name := range names {
			s.Begin(name)
			s.Await(name, run.Waiting)
		}
	}
	ask := func(served []string, refused ...string) map[string]lab.Lease {
		t.Helper()
		leases := client.Ask(lab.Crowd{MACs: served, Others: refused, Resend: askAgain}).Leases
		if len(leases) != len(served) {
			t.Errorf("of %v, one got a lease: %v", refused, leases)
		}
		return leases
	}

	begin("unplugged", "miswired", "inspected")
	lease := ask(macs(inspected), idle, unknown, secondPort, late)[inspected]
	if lease.Address != "192.0.2.129" {
		t.Errorf("the first lease is %+v", lease)
	}
	if err := fetchByTFTP(client.Host, "192.0.2.250", "192.0.2.1", lease.BootFile); err != nil {
		t.Error(err)
	}
	begin("crowd")
	ask(crowd)
	begin("late")
	ask(crowd[:1], late)

	for name, want := range map[string][]string{
		"unplugged": {"no DHCP request was heard from " + unplugged, "check the cable", unknown},
		"miswired":  {secondPort + " asked", "probably another MAC of this machine"},
		"late":      {"sent a DHCP request, got no offer: the pool 192.0.2.128-192.0.2.253/24 is empty"},
		"inspected": {"fetched iPXE, never started it; Secure Boot has probably refused it"},
	} {
		harness.Contains(t, s.AwaitError(name), want...)
	}
	s.AwaitError("crowd")
	begin("crowd")
	ask(crowd[:1], inspected)
}

// fetchByTFTP fetches a file from one of a host's addresses.
func fetchByTFTP(host *lab.Host, from, server, name string) error {
	client, err := tftp.NewClient(server + ":69")
	if err != nil {
		return err
	}
	if err := client.SetLocalAddr(from); err != nil {
		return err
	}
	client.SetBlockSize(1468)
	var transfer io.WriterTo
	host.Within(func() error {
		transfer, err = client.Receive(name, "octet")
		return nil
	})
	if err != nil {
		return err
	}
	_, err = transfer.WriteTo(io.Discard)
	return err
}

func startNetbootHost(c cluster, host *lab.Host, settings ...string) *harness.Process {
	host.Uplink(c.peers...)
	argv := slices.Concat(c.command("netboot"), harness.Set(settings...))
	return harness.Start(c.T, host.Command(argv...).Args...)
}

func awaitLog(t testing.TB, p *harness.Process, text string) {
	t.Helper()
	harness.Eventually(t, "the log to say: "+text, func() bool { return strings.Contains(p.Output(), text) })
}

func TestTheStandbyNetbootTakesOverTheLeases(t *testing.T) {
	network := lab.NewNetwork(t)
	client := lab.Client{Host: network.Self()}
	c := startCluster(t, "pxe_filter.driver=netboot", "auto_discovery.enabled=true", "auto_discovery.driver=fake-hardware")
	c.Enrol(node.Node{Name: "inspected"}, inspected)
	c.Enrol(node.Node{Name: "idle"}, idle)
	settings := []string{"boot.dir=" + textBootFiles(t), "netboot.pools=192.0.2.20-192.0.2.240/24"}
	leader := startNetbootHost(c, network.Host(2), settings...)
	awaitLog(t, leader, "this host serves DHCP")
	standby := startNetbootHost(c, network.Host(3), settings...)
	awaitLog(t, standby, "another host holds the lease")
	c.Begin("inspected")
	c.Await("inspected", run.Waiting)

	holders := map[string]string{} // by address
	ask := func(server string, macs []string) {
		t.Helper()
		outcome := client.Ask(lab.Crowd{MACs: macs, Others: []string{idle}, Resend: askAgain})
		for mac, lease := range outcome.Leases {
			if holder, given := holders[lease.Address]; (given && holder != mac) || lease.Server != server || mac == idle {
				t.Errorf("%s got %+v; before, %q had that address", mac, lease, holder)
			}
			holders[lease.Address] = mac
		}
		if outcome.NAKs > 0 {
			t.Errorf("%s refused %d requests", server, outcome.NAKs)
		}
	}
	before, after := append(numberedMACs(0x10, 100), inspected), numberedMACs(0x11, 100)
	ask("192.0.2.2", before)
	killed := time.Now()
	leader.Kill()
	ask("192.0.2.3", after[:1])
	took := time.Since(killed)
	if t.Logf("the standby answered after %.1f s", took.Seconds()); took > longestOutage {
		t.Errorf("that is more than %s", longestOutage)
	}
	ask("192.0.2.3", slices.Concat(after, before))
	if len(holders) != len(before)+len(after) {
		t.Errorf("%d machines have had %d addresses", len(before)+len(after), len(holders))
	}

	// The new leader takes the report, and the workflow's request to close the filter.
	harness.Expect(t, http.StatusAccepted, http.MethodPost, "http://192.0.2.3:5051/v1/continue", report(inspected))
	c.Await("inspected", run.Finished)
	expectSteps(t, c.Timeline("inspected"), "open-filter power-on close-filter finished")
	if _, served := client.Ask(lab.Crowd{MACs: after[:1], Others: macs(inspected), Resend: askAgain}).Leases[inspected]; served {
		t.Error("a machine is answered after its inspection")
	}
}
