//go:build linux

package lab

import (
	"encoding/binary"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/mdlayher/packet"

	"muster/internal/testenv/needs"
)

// BuildAgent builds a static muster-agent, and checks that there is a kernel to go with it.
func BuildAgent(t testing.TB) string {
	t.Helper()
	if images, _ := filepath.Glob("/boot/vmlinuz-*-amd64"); len(images) == 0 {
		needs.Missing(t, "a kernel, from the package linux-image-amd64 (make deps)")
	}
	path := filepath.Join(t.TempDir(), "muster-agent")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/muster-agent")
	cmd.Dir = needs.Checkout()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=amd64")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building muster-agent: %v: %s", err, output)
	}
	return path
}

// SendLLDP makes the switch announce itself on every port, as 52:54:00:00:03:01 and the given port name.
func (n *Network) SendLLDP(portName string) {
	const (
		etherType = 0x88cc

		// The types of the frame's fields.
		end        = 0
		chassisID  = 1
		portID     = 2
		timeToLive = 3
	)
	bridge, err := net.InterfaceByName("switch")
	must(n.t, err)
	conn, err := packet.Listen(bridge, packet.Datagram, etherType, nil)
	must(n.t, err)

	frame := appendTLV(nil, chassisID, "\x04\x52\x54\x00\x00\x03\x01")
	frame = appendTLV(frame, portID, "\x05"+portName)
	frame = appendTLV(frame, timeToLive, "\x00\x78")
	frame = appendTLV(frame, end, "")
	multicast := &packet.Addr{HardwareAddr: net.HardwareAddr{0x01, 0x80, 0xc2, 0, 0, 0x0e}}
	go func() {
		defer conn.Close()
		ctx := n.t.Context()
		for ctx.Err() == nil {
			_, _ = conn.WriteTo(frame, multicast)
			time.Sleep(500 * time.Millisecond)
		}
	}()
}

// appendTLV adds an LLDP field: seven bits of type, nine of length, and the value.
func appendTLV(frame []byte, kind int, value string) []byte {
	frame = binary.BigEndian.AppendUint16(frame, uint16(kind<<9|len(value)))
	return append(frame, value...)
}
