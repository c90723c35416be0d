//go:build linux

package pid1

import (
	"context"
	"net"
	"os"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"muster/internal/testenv/lab"
)

func TestAStaticAddressFindsItsNIC(t *testing.T) {
	for name, c := range map[string]struct{ params, address, service, resolvers string }{
		"IPv4 through a gateway": {"muster-ip=192.0.2.77/24 muster-gateway=192.0.2.1 muster-dns=192.0.2.53", "192.0.2.77", "198.51.100.1", "nameserver 192.0.2.53\n"},
		"IPv6":                   {"muster-ip=2001:db8::77/64 BOOTIF=" + testMAC, "2001:db8::77", "2001:db8::1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			// This NIC comes first, has a link, and leads nowhere.
			decoy := &netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "decoy", Flags: net.FlagUp}, PeerName: "nowhere"}
			must(t, netlink.LinkAdd(decoy))
			t.Cleanup(func() { must(t, netlink.LinkDel(decoy)) })
			_, server := plugIn(t, "--dhcp-range=192.0.2.50,192.0.2.50")
			server.Run("ip address add 198.51.100.1/32 dev %s", lab.Interface)
			var service net.Listener
			server.Within(func() (err error) {
				service, err = net.Listen("tcp", net.JoinHostPort(c.service, "0"))
				return err
			})
			defer service.Close()

			p := parseParams(c.params)
			file := t.TempDir() + "/resolv.conf"
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			links := &network{
				bootMAC: p.bootMAC(), resolvers: newResolvers(file),
				static: p.static, callbackURLs: []string{"http://" + service.Addr().String()}, probeTimeout: 100 * time.Millisecond,
			}
			if !closesWithin(time.Minute, links.start(ctx)) {
				t.Fatal("the service was not reached")
			}
			if !hasAddress(t, c.address) || hasAddress(t, "192.0.2.50") {
				t.Errorf("eth0 lacks %s, or has a lease", c.address)
			}
			if left, _ := netlink.AddrList(decoy, netlink.FAMILY_V4); len(left) > 0 {
				t.Errorf("the other NIC still has %v", left)
			}
			if text, _ := os.ReadFile(file); string(text) != c.resolvers {
				t.Errorf("resolv.conf is %q", text)
			}
		})
	}
}
