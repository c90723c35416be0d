//go:build linux

package lab

import (
	"os"
	"strings"

	"muster/internal/testenv/needs"
)

// Rack is a second segment, 198.51.100.0/24. Its router, 198.51.100.1, is also its DHCP relay.
type Rack struct{ network *Network }

// Rack adds the segment, with ISC's dhcrelay passing its requests on to a server. The relay's circuit ID is "rack".
func (n *Network) Rack(server *Host) Rack {
	t := n.t
	t.Helper()
	program := needs.Program(t, "dhcrelay", "isc-dhcp-relay")
	router := n.Host(100)
	n.addLink("rack-switch", "arp off up type bridge mcast_snooping 0")
	n.addLink("rack-uplink", "master rack-switch up type veth peer name rack netns "+router.namespace)
	router.Run("ip link set rack up")
	router.Run("ip address add 198.51.100.1/24 dev rack")
	router.Within(func() error { return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o644) })
	server.Run("ip route add 198.51.100.0/24 via 192.0.2.%d", router.number)

	log := t.TempDir() + "/dhcrelay.log"
	start(t, router.Command(words("%s -4 -d -a --no-pid -id rack -iu %s 192.0.2.%d", program, Interface, server.number)...), log)
	Eventually(t, "dhcrelay has started", func() bool {
		text, _ := os.ReadFile(log)
		return strings.Contains(string(text), "Socket/fallback")
	})
	return Rack{network: n}
}

// Move puts the cable of the virtual machine with this number into the rack's switch.
func (r Rack) Move(number int) {
	r.network.self.Run("ip link set tap%d master rack-switch", number)
}
