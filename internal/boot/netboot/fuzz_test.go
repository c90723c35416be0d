package netboot

import (
	"bytes"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"muster/internal/boot/ramdisk"
)

// FuzzDHCP sends three packets to a server with two small pools, and to a proxy.
func FuzzDHCP(f *testing.F) {
	option82 := through("198.51.100.1", dhcpv4.OptGeneric(dhcpv4.AgentCircuitIDSubOption, []byte("Eth1/7")),
		dhcpv4.OptGeneric(dhcpv4.LinkSelectionSubOption, []byte{192, 0, 2, 0}), dhcpv4.OptGeneric(dhcpv4.ServerIdentifierOverrideSubOption, []byte{192, 0, 2, 9}))
	take := message(f, requestMessage, macA, booting(pxeClass, 7), wanting("192.0.2.10"), choosing(ownAddress))
	f.Add(message(f, discover, macA, booting(pxeClass, 7)), take, message(f, discover, macB, asIPXE(0, 19, 24)))
	f.Add(message(f, discover, macA, booting(httpClass, 19), option82), message(f, discover, idleMAC), message(f, discover, otherMAC, booting(pxeClass, 0)))
	f.Add(take, message(f, dhcpv4.MessageTypeDecline, macA, wanting("192.0.2.10")), message(f, requestMessage, macB, having("192.0.2.10")))
	f.Add(take, message(f, dhcpv4.MessageTypeRelease, macA, having("192.0.2.10")), message(f, requestMessage, macB, wanting("192.0.2.10")))
	server, proxy := newHostOn(f, &memoryStore{}, twoPools), newHostOn(f, &memoryStore{}, "netboot.mode=proxy")

	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		server.t, proxy.t = t, t
		leases := server.dhcp.responder.(*dhcpServer)
		leases.pools = nil
		now := time.Now()
		leases.now = func() time.Time { return now } // No lease runs out, so no address may change hands.
		holders := map[netip.Addr]string{}
		for _, reply := range server.deliver(dhcpv4.ServerPort, first, second, third) {
			checkReply(t, reply)
			if reply.MessageType() == dhcpv4.MessageTypeNak {
				continue
			}
			address, mac := addressOf(reply.YourIPAddr), reply.ClientHWAddr.String()
			if holder, given := holders[address]; given && holder != mac {
				t.Errorf("%s went to %s and to %s", address, holder, mac)
			}
			holders[address] = mac
			if !server.pools[0].Contains(address) && !server.pools[1].Contains(address) {
				t.Errorf("%s is in no pool", address)
			}
		}
		for _, reply := range slices.Concat(proxy.deliver(dhcpv4.ServerPort, first, third), proxy.deliver(bootServerPort, second)) {
			checkReply(t, reply)
			if !reply.YourIPAddr.IsUnspecified() || reply.BootFileName == "" {
				t.Errorf("a proxy sent %s with the file %q", reply.summary(), reply.BootFileName)
			}
		}
		if steps := server.steps() + proxy.steps(); strings.ContainsFunc(steps, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			t.Errorf("the timeline would show %q", steps)
		}
	})
}

func checkReply(t *testing.T, reply sentReply) {
	if mac := reply.ClientHWAddr.String(); mac != macA && mac != macB && mac != macC {
		t.Errorf("%s is not being inspected, and got %s", mac, reply.summary())
	}
	if to := netip.MustParseAddrPort(reply.to); to != everyClient && !to.Addr().IsGlobalUnicast() {
		t.Errorf("a reply went to %s", to)
	}
}

// FuzzTFTP sends a request to the real server on loopback, and one more packet to the transfer that it starts.
func FuzzTFTP(f *testing.F) {
	acknowledge := []byte{0, 4, 0, 0}
	f.Add(readRequest(ownFiles+"kernel"), []byte{0, 4, 0, 1})
	f.Add(readRequest(ownFiles+"grubx64.efi", "tsize", "0", "blksize", "1468", "windowsize", "4"), acknowledge)
	f.Add(readRequest(`\arm64\`+macA+`\grub.cfg`, "blksize", "512"), []byte("\x00\x06blksize\x001024\x00"))
	f.Add(readRequest("/grub/grub.cfg", "timeout", "1"), []byte("\x00\x05\x00\x08stop\x00"))
	f.Add(readRequest(ownFiles+"../secret"), acknowledge)
	f.Add([]byte("\x00\x01"+ownFiles+"ramdisk\x00netascii\x00"), acknowledge)
	f.Add([]byte("\x00\x02"+ownFiles+"kernel\x00octet\x00"), []byte("\x00\x03\x00\x01data"))
	h := newHostOn(f, &memoryStore{})
	_, server := h.serveTFTP()

	f.Fuzz(func(t *testing.T, request, next []byte) {
		conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: server.IP})
		must(t, err)
		defer conn.Close()
		// A malformed packet gets no reply, so there is only a short wait for one.
		exchange := func(packet []byte, to *net.UDPAddr) (from *net.UDPAddr) {
			_, _ = conn.WriteTo(packet, to) // One that is too long for UDP tests nothing.
			must(t, conn.SetReadDeadline(time.Now().Add(2*time.Millisecond)))
			reply := make([]byte, 2048)
			n, from, err := conn.ReadFromUDP(reply)
			if err != nil {
				return nil
			}
			checkTFTPReply(t, reply[:n])
			return from
		}
		if transfer := exchange(request, server); transfer != nil {
			exchange(next, transfer)
			_, _ = conn.WriteTo([]byte("\x00\x05\x00\x00done\x00"), transfer)
		}
		h.steps()
	})
}

// checkTFTPReply allows an error, a list of options, or a block that fits a frame and is from a boot file.
func checkTFTPReply(t *testing.T, reply []byte) {
	const data, failure, options = 3, 5, 6
	switch binary.BigEndian.Uint16(reply) {
	case failure, options:
		if bytes.Contains(reply, []byte("/")) {
			t.Errorf("a path has leaked: %q", reply)
		}
	case data:
		block := string(reply[4:])
		isBootFile := slices.ContainsFunc([]string{string(ramdisk.X86_64) + "/", string(ramdisk.ARM64) + "/", "grub.cfg", "#!ipxe"}, func(mark string) bool { return strings.Contains(block, mark) })
		isEnd := len(block) < 512 && binary.BigEndian.Uint16(reply[2:]) > 1
		if len(reply) > maxPacket || (!isBootFile && !isEnd) || strings.Contains(block, string(ramdisk.CDGRUB)) {
			t.Errorf("a block of %d bytes was sent: %.100q", len(block), block)
		}
	default:
		t.Errorf("the reply is %q", reply)
	}
}
