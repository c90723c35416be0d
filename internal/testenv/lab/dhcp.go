//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"muster/internal/testenv/needs"
)

// Dnsmasq is a running DHCP server.
type Dnsmasq struct {
	Hostsdir string
	PIDFile  string
	LogFile  string
}

// StartDnsmasq runs the configuration in deploy/dnsmasq: host-a.conf on 192.0.2.1 and
// host-b.conf on 192.0.2.2. Only its state directory is moved.
func (h *Host) StartDnsmasq() Dnsmasq {
	t := h.t
	t.Helper()
	program := needs.Program(t, "dnsmasq", "dnsmasq-base")
	dir := t.TempDir()
	d := Dnsmasq{Hostsdir: dir + "/hostsdir", PIDFile: dir + "/dnsmasq.pid", LogFile: dir + "/dnsmasq.log"}
	// dnsmasq drops its privileges.
	must(t, os.Chmod(filepath.Dir(dir), 0o755))
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Mkdir(d.Hostsdir, 0o755))
	must(t, os.Mkdir(dir+"/tftp", 0o755))
	for _, name := range []string{"undionly.kpxe", "snponly.efi"} {
		if loader, err := os.ReadFile("/usr/lib/ipxe/" + name); err == nil {
			must(t, os.WriteFile(dir+"/tftp/"+name, loader, 0o644))
		}
	}
	conf, err := os.ReadFile(needs.Checkout("deploy", "dnsmasq", fmt.Sprintf("host-%c.conf", 'a'+h.number-1)))
	must(t, err)
	must(t, os.WriteFile(dir+"/host.conf", []byte(strings.ReplaceAll(string(conf), "/var/lib/muster", dir)), 0o644))

	start(t, h.Command(program, "--keep-in-foreground", "--log-facility=-",
		"--conf-file="+needs.Checkout("deploy", "dnsmasq", "inspection.conf"), "--conf-file="+dir+"/host.conf"), d.LogFile)
	Eventually(t, "dnsmasq has started", func() bool { return strings.Contains(d.Log(), "TFTP root") })
	return d
}

// StartSiteDHCP runs a dnsmasq that gives anyone an address from a range, written FIRST,LAST, and knows nothing of booting.
func (h *Host) StartSiteDHCP(addresses string, options ...string) {
	t := h.t
	t.Helper()
	dir := t.TempDir()
	d := Dnsmasq{LogFile: dir + "/dnsmasq.log"}
	command := words("%s --keep-in-foreground --log-facility=- --conf-file= --pid-file= --user=root --port=0 --no-ping "+
		"--interface=%s --bind-interfaces --dhcp-range=%s,10m --dhcp-leasefile=%s/leases", needs.Program(t, "dnsmasq", "dnsmasq-base"), Interface, addresses, dir)
	start(t, h.Command(append(command, options...)...), d.LogFile)
	Eventually(t, "dnsmasq has started", func() bool { return strings.Contains(d.Log(), "IP range") })
}

// Log is what dnsmasq has said so far.
func (d Dnsmasq) Log() string {
	text, _ := os.ReadFile(d.LogFile)
	return string(text)
}

// Client is a machine that asks for DHCP leases, with busybox's udhcpc.
type Client struct{ *Host }

// Client adds a client to the network.
func (n *Network) Client() Client {
	needs.Program(n.t, "busybox", "busybox")
	return Client{Host: n.Host(250)}
}

// SetMAC changes who the client is.
func (c Client) SetMAC(mac string) { c.Run("ip link set %s address %s", Interface, mac) }

// Served reports whether a machine with this MAC gets a lease. A refusal takes a second.
func (c Client) Served(mac string) bool {
	c.t.Helper()
	c.SetMAC(mac)
	output, err := c.Command(words("busybox udhcpc -i %s -f -q -n -t 1 -T 1 -s /bin/true", Interface)...).CombinedOutput()
	_, exited := errors.AsType[*exec.ExitError](err)
	refused := exited && strings.Contains(string(output), "no lease")
	if err != nil && !refused {
		c.t.Fatalf("udhcpc: %v: %s", err, output)
	}
	return err == nil
}

// Expect checks who is served now. The served go first and are waited for, so that a
// refusal cannot be a server that is down or slow.
func (c Client) Expect(served, refused []string) {
	c.t.Helper()
	for _, mac := range served {
		Eventually(c.t, mac+" is served", func() bool { return c.Served(mac) })
	}
	for _, mac := range refused {
		if c.Served(mac) {
			c.t.Errorf("%s got a lease", mac)
		}
	}
}
