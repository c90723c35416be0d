//go:build linux

package metal

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/testenv/lab"
)

// firmwareResend is how long PXE firmware waits before it asks again.
const firmwareResend = 4 * time.Second

// widen moves a host to 10.77.0.0/16, which has room for thousands of machines.
func widen(host *lab.Host, number int) *lab.Host {
	host.Run("ip address flush dev %s", lab.Interface)
	host.Run("ip address add 10.77.0.%d/16 dev %s", number, lab.Interface)
	return host
}

// randomMACs are the same in each run. dnsmasq picks addresses by a hash, and does far worse with consecutive MACs.
func randomMACs(count int) (macs []string) {
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(1 << 24)[:count] {
		macs = append(macs, fmt.Sprintf("52:54:00:%02x:%02x:%02x", n>>16, n>>8&0xff, n&0xff))
	}
	return macs
}

// inspectAll starts muster netboot on PostgreSQL, in the test's own namespace, and an inspection for each MAC.
func inspectAll(b *testing.B, macs []string, settings ...string) *harness.Process {
	c := startCluster(b, "pxe_filter.driver=netboot", "inspection.timeout=1h")
	netboot := harness.Start(b, append(c.command("netboot"), harness.Set(settings...)...)...)
	for i, mac := range macs {
		c.Begin(c.Enrol(node.Node{Name: fmt.Sprint("n", i)}, mac))
	}
	for i := range macs {
		c.Await(fmt.Sprint("n", i), run.Waiting)
	}
	return netboot
}

// BenchmarkLeasesAgainstDnsmasq has 1,000 machines ask at once: first dnsmasq, then Muster, which is inspecting them all.
func BenchmarkLeasesAgainstDnsmasq(b *testing.B) {
	network := lab.NewNetwork(b)
	widen(network.Self(), 2)
	client := lab.Client{Host: widen(network.Host(4), 4)}
	crowd := lab.Crowd{MACs: randomMACs(1000), Resend: firmwareResend, MayFail: true}
	measure := func(server string) (distinct, naks int) {
		outcome := client.Ask(crowd)
		addresses := map[string]bool{}
		for _, lease := range outcome.Leases {
			addresses[lease.Address] = true
		}
		b.ReportMetric(outcome.Took.Seconds(), server+"-s")
		b.ReportMetric(float64(len(addresses)), server+"-addresses")
		b.ReportMetric(float64(outcome.NAKs), server+"-NAKs")
		b.ReportMetric(float64(outcome.Rounds), server+"-rounds")
		return len(addresses), outcome.NAKs
	}

	peer := widen(network.Host(3), 3)
	peer.StartSiteDHCP("10.77.16.0,10.77.31.255", "--dhcp-lease-max=4096", "--dhcp-ignore-clid", "--quiet-dhcp")
	measure("dnsmasq")
	peer.Plug(false)

	inspectAll(b, crowd.MACs, "boot.dir="+textBootFiles(b), "netboot.pools=10.77.32.0-10.77.47.255/16")
	if distinct, naks := measure("muster"); distinct != len(crowd.MACs) || naks > 0 {
		b.Errorf("%d machines got %d addresses and %d NAKs", len(crowd.MACs), distinct, naks)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkFetchesOfTheRamdisk has 300 machines fetch the real ramdisk at once, in each way that they can.
func BenchmarkFetchesOfTheRamdisk(b *testing.B) {
	const server = "10.77.0.2"
	network := lab.NewNetwork(b)
	machines := widen(network.Host(4), 4)
	widen(network.Self(), 2)
	macs := numberedMACs(0x10, 300)
	addressOf := func(i int) string { return fmt.Sprintf("10.77.%d.%d", 1+i/200, 1+i%200) }
	for i := range macs {
		machines.Run("ip address add %s/16 dev %s", addressOf(i), lab.Interface)
	}
	dir := b.TempDir()
	lab.BuildBootFiles(b, dir, ramdisk.X86_64)
	netboot := inspectAll(b, macs, "boot.dir="+dir)
	b.ReportMetric(harness.PeakMB(b, netboot.PID()), "MB-before")

	own := func(i int, file ramdisk.File) string {
		return fmt.Sprintf("x86_64/%s/%s", strings.ReplaceAll(macs[i], ":", "-"), file)
	}
	for _, way := range []struct {
		name  string
		fetch func(i int) error
	}{
		{"HTTP", func(i int) error { return fetchByHTTP(machines, "http://"+server+":5051/boot/ramdisk?mac="+macs[i]) }},
		{"ISO", func(i int) error { return fetchByHTTP(machines, "http://"+server+":5051/netboot/"+own(i, ramdisk.ISO)) }},
		{"TFTP", func(i int) error { return fetchByTFTP(machines, addressOf(i), server, own(i, ramdisk.Ramdisk)) }},
	} {
		began := time.Now()
		var fetches errgroup.Group
		for i := range macs {
			fetches.Go(func() error { return way.fetch(i) })
		}
		if err := fetches.Wait(); err != nil {
			b.Fatalf("%s: %v", way.name, err)
		}
		b.ReportMetric(time.Since(began).Seconds(), way.name+"-s")
		b.ReportMetric(harness.PeakMB(b, netboot.PID()), "MB-after-"+way.name)
	}
	if strings.Contains(netboot.Output(), "this host blocks DHCP") {
		b.Error("the downloads cost it the filter's lease")
	}
	for _, file := range []ramdisk.File{ramdisk.Ramdisk, ramdisk.ISO} {
		if stat, err := os.Stat(filepath.Join(dir, string(ramdisk.X86_64), string(file))); err == nil {
			b.ReportMetric(float64(stat.Size())/1e6, string(file)+"-MB")
		}
	}
	if peak := harness.PeakMB(b, netboot.PID()); peak >= 200 {
		b.Errorf("muster netboot took %.0f MB", peak)
	}
	b.ReportMetric(0, "ns/op")
}

func fetchByHTTP(host *lab.Host, url string) error {
	dial := func(_ context.Context, network, address string) (conn net.Conn, err error) {
		host.Within(func() error {
			conn, err = net.Dial(network, address)
			return nil
		})
		return conn, err
	}
	client := http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	reply, err := client.Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body) // It fails if the body is shorter than its header says.
	return err
}
