package netboot

import (
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"muster/internal/boot/pxefilter"
	"muster/internal/boot/ramdisk"
	"muster/internal/config"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

const (
	macA     = "52:54:00:00:00:0a"
	macB     = "52:54:00:00:00:0b"
	macC     = "52:54:00:00:00:0c"
	idleMAC  = "52:54:00:00:00:1d"
	otherMAC = "52:54:00:00:00:ff"

	ownAddress = "192.0.2.1"
	twoPools   = "netboot.pools=192.0.2.10-192.0.2.11/24,198.51.100.20-198.51.100.29/24"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contentOf is several TFTP blocks long.
func contentOf(arch ramdisk.Arch, file ramdisk.File) string {
	return strings.Repeat(fmt.Sprintf("%s/%s\n", arch, file), 200)
}

// bootDir has what Debian has for each architecture. Its files are only text.
func bootDir(t testing.TB) string {
	dir := t.TempDir()
	common := []ramdisk.File{ramdisk.Kernel, ramdisk.Ramdisk, ramdisk.Shim, ramdisk.NetGRUB, ramdisk.CDGRUB, ramdisk.ISO}
	for arch, files := range map[ramdisk.Arch][]ramdisk.File{ramdisk.ARM64: common, ramdisk.X86_64: append(common, ramdisk.IPXEBIOS, ramdisk.IPXEUEFI)} {
		must(t, os.Mkdir(filepath.Join(dir, string(arch)), 0o755))
		for _, file := range files {
			must(t, os.WriteFile(filepath.Join(dir, string(arch), string(file)), []byte(contentOf(arch, file)), 0o644))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("secret"), 0o644))
	return dir
}

// host is a server without sockets, whose gate is open for macA, macB and macC.
type host struct {
	*Server
	t    testing.TB
	dir  string
	dhcp *dhcpService
	sent []sentReply
	// ahead is added to the clock by which leases run out in memory.
	ahead time.Duration
}

type sentReply struct {
	*dhcpv4.DHCPv4
	to string
}

func newHost(t testing.TB, settings ...string) *host {
	return newHostOn(t, storetest.SQLite(t), settings...)
}

func newHostOn(t testing.TB, db Store, settings ...string) *host {
	h := &host{t: t, dir: bootDir(t)}
	loaded, err := config.Load(config.Sources{Set: append([]string{"boot.dir=" + h.dir}, settings...)})
	must(t, err)
	prepared := setup{settings: loaded.Netboot, link: link{prefix: netip.MustParsePrefix(ownAddress + "/24")}}
	prepared.pools, err = prepared.link.pools(loaded.Netboot)
	must(t, err)
	must(t, prepared.openFiles(loaded.Boot))
	h.Server = newServer(prepared, db, slog.New(slog.DiscardHandler))
	h.dhcp = h.newDHCP(map[netip.Addr]string{})
	h.dhcp.send = func(_ int, packet []byte, to netip.AddrPort) error {
		reply, err := dhcpv4.FromBytes(packet)
		if err != nil || len(packet) > maxPacket {
			h.t.Fatalf("a reply of %d bytes: %v", len(packet), err)
		}
		h.sent = append(h.sent, sentReply{DHCPv4: reply, to: to.String()})
		return nil
	}
	if server, ok := h.dhcp.responder.(*dhcpServer); ok {
		server.now = func() time.Time { return time.Now().Add(h.ahead) }
	}
	h.allow(macA, macB, macC)
	must(t, h.Gate.Serve(t.Context(), time.Now().Add(time.Hour)))
	return h
}

func (h *host) allow(macs ...string) {
	must(h.t, h.Gate.Apply(h.t.Context(), pxefilter.State{Allow: slices.Sorted(slices.Values(macs)), Known: []string{macA, macB, macC, idleMAC}}, false))
}

var fromClient = netip.MustParseAddrPort("192.0.2.77:4011")

// deliver hands over packets that arrive together, and returns the replies.
func (h *host) deliver(port int, packets ...[]byte) []sentReply {
	h.sent = nil
	for _, packet := range packets {
		h.dhcp.receive(packet, fromClient, port)
	}
	if waiting := takeWaiting(h.dhcp.waiting, nil, maxWaiting); len(waiting) > 0 {
		h.dhcp.answerBatch(h.t.Context(), waiting)
	}
	return h.sent
}

// ask returns the one reply, or the zero value.
func (h *host) ask(kind dhcpv4.MessageType, mac string, modifiers ...dhcpv4.Modifier) sentReply {
	replies := h.deliver(dhcpv4.ServerPort, message(h.t, kind, mac, modifiers...))
	if len(replies) == 0 {
		return sentReply{}
	}
	return replies[0]
}

// lease takes what is offered, and returns the address, or "" if there is no offer.
func (h *host) lease(mac string, modifiers ...dhcpv4.Modifier) string {
	h.t.Helper()
	offer := h.ask(discover, mac, modifiers...)
	if offer.DHCPv4 == nil {
		return ""
	}
	address := offer.YourIPAddr.String()
	ack := h.ask(requestMessage, mac, append(modifiers, wanting(address), choosing(ownAddress))...)
	if ack.summary() != "ACK "+address {
		h.t.Fatalf("%s was offered %s, and then got %s", mac, address, ack.summary())
	}
	return address
}

func (r sentReply) summary() string {
	if r.DHCPv4 == nil {
		return "silence"
	}
	return r.MessageType().String() + " " + r.YourIPAddr.String()
}

// steps takes what waits to be recorded, as lines of "step: message".
func (h *host) steps() string {
	var lines []string
	for _, step := range takeWaiting[store.BootStep](h.recorder.steps, nil, maxUnrecorded) {
		lines = append(lines, step.Event.Step+": "+step.Event.Message)
	}
	return strings.Join(lines, "\n")
}

const (
	discover       = dhcpv4.MessageTypeDiscover
	requestMessage = dhcpv4.MessageTypeRequest
)

func message(t testing.TB, kind dhcpv4.MessageType, mac string, modifiers ...dhcpv4.Modifier) []byte {
	address, err := net.ParseMAC(mac)
	must(t, err)
	m, err := dhcpv4.New(append([]dhcpv4.Modifier{dhcpv4.WithMessageType(kind), dhcpv4.WithHwAddr(address)}, modifiers...)...)
	must(t, err)
	return m.ToBytes()
}

func wanting(address string) dhcpv4.Modifier {
	return dhcpv4.WithOption(dhcpv4.OptRequestedIPAddress(net.ParseIP(address)))
}

func choosing(server string) dhcpv4.Modifier {
	return dhcpv4.WithOption(dhcpv4.OptServerIdentifier(net.ParseIP(server)))
}

func having(address string) dhcpv4.Modifier { return dhcpv4.WithClientIP(net.ParseIP(address)) }

func through(relay string, subOptions ...dhcpv4.Option) dhcpv4.Modifier {
	return func(m *dhcpv4.DHCPv4) {
		m.GatewayIPAddr = net.ParseIP(relay)
		if len(subOptions) > 0 {
			m.UpdateOption(dhcpv4.OptRelayAgentInfo(subOptions...))
		}
	}
}

func booting(class string, code iana.Arch) dhcpv4.Modifier {
	return func(m *dhcpv4.DHCPv4) {
		m.UpdateOption(dhcpv4.OptClassIdentifier(fmt.Sprintf("%s:Arch:%05d:UNDI:003001", class, code)))
		m.UpdateOption(dhcpv4.OptClientArch(code))
	}
}

// asIPXE lists features in option 175.
func asIPXE(code iana.Arch, features ...byte) dhcpv4.Modifier {
	return func(m *dhcpv4.DHCPv4) {
		booting(pxeClass, code)(m)
		dhcpv4.WithUserClass("iPXE", false)(m)
		var list []byte
		for _, feature := range features {
			list = append(list, feature, 1, 1)
		}
		dhcpv4.WithGeneric(dhcpv4.OptionEtherboot, list)(m)
	}
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
