//go:build linux

package pid1

import (
	"context"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

func TestMain(m *testing.M) {
	lab.Isolate()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFamilies(t *testing.T) {
	for urls, want := range map[string]families{
		"http://192.0.2.1:5050/v1/continue":     {ipv4: true},
		"http://[2001:db8::1]:5050/v1/continue": {ipv6: true},
		"https://muster.example/v1/continue":    {ipv4: true, ipv6: true},
		"http://192.0.2.1 http://[2001:db8::1]": {ipv4: true, ipv6: true},
	} {
		if got := familiesOf(strings.Fields(urls)); got != want {
			t.Errorf("%s: got %+v", urls, got)
		}
	}
}

const testMAC = "52:54:00:00:06:01"

// plugIn gives the test's own namespace a NIC without addresses, on a network with dnsmasq at 2001:db8::1 and 192.0.2.1.
func plugIn(t *testing.T, dnsmasqFlags ...string) (nic netlink.Link, server *lab.Host) {
	program := needs.Program(t, "dnsmasq", "dnsmasq-base")
	server = lab.NewNetwork(t).Host(1)
	mac, _ := net.ParseMAC(testMAC)
	must(t, netlink.LinkAdd(&netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "eth0", HardwareAddr: mac}, PeerName: "cable"}))
	nic, err := netlink.LinkByName("eth0")
	must(t, err)
	t.Cleanup(func() { must(t, netlink.LinkDel(nic)) })
	bridge, err := netlink.LinkByName("switch")
	must(t, err)
	must(t, netlink.LinkSetMaster(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "cable"}}, bridge))
	// The switch is in this namespace too, and must not take an address or routes itself.
	must(t, os.WriteFile("/proc/sys/net/ipv6/conf/switch/disable_ipv6", []byte("1"), 0))
	// dnsmasq sends from its link-local address.
	lab.Eventually(t, "the server's addresses are usable", func() bool { return server.Run("ip -6 address show tentative") == "" })

	cmd := server.Command(append([]string{program, "--keep-in-foreground", "--conf-file=/dev/null", "--log-facility=-", "--pid-file=",
		"--port=0", "--leasefile-ro", "--no-ping", "--user=root", "--interface=" + lab.Interface}, dnsmasqFlags...)...)
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return nic, server
}

func TestAddressesFromDnsmasq(t *testing.T) {
	const (
		leases  = "--dhcp-range=2001:db8::100,2001:db8::1ff,64"
		leases4 = "--dhcp-range=192.0.2.50,192.0.2.50"
		byMAC   = "--dhcp-host=" + testMAC + ",[2001:db8::150]"
		dns     = "--dhcp-option=option6:dns-server,[2001:db8::53]"
	)
	for name, c := range map[string]struct {
		flags           []string
		needs           families
		address, server string
	}{
		// The IPv4 lease comes first, and is of no use.
		"DHCPv6 with a router":        {[]string{leases, byMAC, dns, "--enable-ra", leases4}, families{ipv6: true}, "2001:db8::150", "2001:db8::53"},
		"DHCPv6 without a router":     {[]string{leases, byMAC, dns}, families{ipv6: true}, "2001:db8::150", "2001:db8::53"},
		"router advertisements alone": {[]string{"--dhcp-range=2001:db8::,ra-only", dns}, families{ipv6: true}, "2001:db8::5054:ff:fe00:601", "2001:db8::53"},
		"IPv4":                        {[]string{leases4, "--dhcp-option=option:dns-server,192.0.2.53"}, families{ipv4: true}, "192.0.2.50", "192.0.2.53"},
	} {
		t.Run(name, func(t *testing.T) {
			_, server := plugIn(t, c.flags...)
			serviceHost := "192.0.2.1"
			if c.needs.ipv6 {
				serviceHost = "2001:db8::1"
			}
			var service net.Listener
			server.Within(func() (err error) {
				service, err = net.Listen("tcp", net.JoinHostPort(serviceHost, "0"))
				return err
			})
			defer service.Close()

			file := t.TempDir() + "/resolv.conf"
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			links := &network{bootMAC: testMAC, needs: c.needs, resolvers: newResolvers(file)}
			if !closesWithin(time.Minute, links.start(ctx)) {
				t.Fatal("no address")
			}
			if !hasAddress(t, c.address) {
				t.Errorf("ready without %s", c.address)
			}
			lab.Eventually(t, "the service is reached and the name server known", func() bool {
				conn, err := net.DialTimeout("tcp", service.Addr().String(), time.Second)
				if err != nil {
					return false
				}
				conn.Close()
				text, _ := os.ReadFile(file)
				return string(text) == "nameserver "+c.server+"\n"
			})
		})
	}
}

func hasAddress(t *testing.T, want string) bool {
	nic, err := net.InterfaceByName("eth0")
	must(t, err)
	addresses, err := nic.Addrs()
	must(t, err)
	return slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), want+"/") })
}

func TestStatelessDHCPv6GivesTheNameServers(t *testing.T) {
	nic, _ := plugIn(t, "--dhcp-range=2001:db8::,ra-stateless", "--dhcp-option=option6:dns-server,[2001:db8::53]")
	for _, name := range []string{"eth0", "cable"} {
		must(t, netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: name}}))
	}
	lab.Eventually(t, "the server answers without an address", func() bool {
		reply, err := requestLease6(t.Context(), nic)
		return err == nil && leasedAddress(reply) == nil && len(reply.Options.DNS()) == 1
	})
}
