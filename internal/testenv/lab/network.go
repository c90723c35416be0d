//go:build linux

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vishvananda/netns"

	"muster/internal/testenv/needs"
)

// Interface is every host's link to the provisioning network, as deploy/dnsmasq names it.
const Interface = "provisioning"

// Network is one Ethernet segment, 192.0.2.0/24 and 2001:db8::/64. Its switch is a
// bridge in the test's own namespace, so tests that have one cannot run in parallel.
type Network struct {
	t    testing.TB
	self *Host
}

// Host is a network namespace with a link to the network.
type Host struct {
	t         testing.TB
	namespace string // "" for the test's own
	number    int    // the end of its addresses
}

// NewNetwork creates the switch.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	needIsolation(t)
	needs.Program(t, "ip", "iproute2")
	needs.Program(t, "iptables", "iptables")
	n := &Network{t: t, self: &Host{t: t}}
	n.addLink("switch", "arp off up type bridge mcast_snooping 0")
	t.Cleanup(func() {
		for _, program := range []string{"iptables", "ip6tables"} {
			n.self.Run("%s -F", program)
			n.self.Run("%s -X", program)
		}
	})
	return n
}

func (n *Network) addLink(name, settings string) {
	n.self.Run("ip link add %s %s", name, settings)
	n.t.Cleanup(func() { n.self.Run("ip link delete %s", name) })
}

// Self connects the test's own namespace, as 192.0.2.1.
func (n *Network) Self() *Host { return n.connect(&Host{t: n.t, number: 1}) }

// Host adds a namespace with the address 192.0.2.number.
func (n *Network) Host(number int) *Host {
	h := &Host{t: n.t, number: number, namespace: fmt.Sprintf("muster-test-%d-%d", os.Getpid(), number)}
	n.self.Run("ip netns add %s", h.namespace)
	n.t.Cleanup(func() { n.self.Run("ip netns delete %s", h.namespace) })
	h.Run("ip link set lo up")
	return n.connect(h)
}

func (n *Network) connect(h *Host) *Host {
	peer := Interface
	if h.namespace != "" {
		peer += " netns " + h.namespace
	}
	n.addLink(fmt.Sprintf("port%d", h.number), "master switch up type veth peer name "+peer)
	h.Run("ip link set %s up", Interface)
	h.Run("ip address add 192.0.2.%d/24 dev %s", h.number, Interface)
	h.Run("ip address add 2001:db8::%d/64 dev %s nodad", h.number, Interface)
	return h
}

// Plug puts the host's cable into the switch, or pulls it.
func (h *Host) Plug(in bool) {
	state := "down"
	if in {
		state = "up"
	}
	(&Host{t: h.t}).Run("ip link set port%d %s", h.number, state)
}

// Command prepares a program to run on the host.
func (h *Host) Command(args ...string) *exec.Cmd {
	if h.namespace != "" {
		args = slices.Concat([]string{"ip", "netns", "exec", h.namespace}, args)
	}
	return exec.Command(args[0], args[1:]...)
}

// Run runs a command line on the host and returns its output. It must succeed.
func (h *Host) Run(format string, args ...any) string {
	h.t.Helper()
	cmd := h.Command(words(format, args...)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v: %s", strings.Join(cmd.Args, " "), err, output)
	}
	return string(output)
}

// Within calls open on the host. The sockets that it opens stay there.
func (h *Host) Within(open func() error) {
	h.t.Helper()
	if h.namespace == "" {
		must(h.t, open())
		return
	}
	home, err := netns.Get()
	must(h.t, err)
	defer home.Close()
	there, err := netns.GetFromName(h.namespace)
	must(h.t, err)
	defer there.Close()

	runtime.LockOSThread()
	must(h.t, netns.Set(there))
	err = open()
	must(h.t, netns.Set(home))
	runtime.UnlockOSThread()
	must(h.t, err)
}
