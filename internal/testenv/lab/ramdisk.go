//go:build linux

package lab

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mdlayher/packet"

	"muster/internal/boot/ramdisk"
	"muster/internal/platform/fault"
	"muster/internal/testenv/needs"
)

// BuildAgent builds a static muster-agent, and checks that there is a kernel to go with it.
func BuildAgent(t testing.TB) string {
	t.Helper()
	if images, _ := filepath.Glob("/boot/vmlinuz-*-amd64"); len(images) == 0 {
		needs.Missing(t, "a kernel, from the package linux-image-amd64 (make deps)")
	}
	return buildAgent(t, "amd64")
}

func buildAgent(t testing.TB, goArch string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "muster-agent")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/muster-agent")
	cmd.Dir = needs.Checkout()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+goArch)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building muster-agent: %v: %s", err, output)
	}
	return path
}

// OnlyInE2EBoot skips a test unless `make e2e-boot` runs it. `make test` has no time for every kind of boot.
func OnlyInE2EBoot(t testing.TB) {
	t.Helper()
	if os.Getenv("ALL_BOOTS") == "" {
		needs.Skip(t, "runs under make e2e-boot")
	}
}

// BuildBootFiles adds an architecture's kernel, ramdisk, loaders and ISO to a boot directory.
// Tests have no network, so what is not installed must be in the cache that `make deps-boot` fills.
func BuildBootFiles(t testing.TB, dir string, arch ramdisk.Arch) {
	t.Helper()
	goArch := strings.Replace(string(arch), "x86_64", "amd64", 1)
	built, err := ramdisk.Build(t.Context(), ramdisk.Options{
		Arch: arch, Agent: buildAgent(t, goArch), Cache: ramdisk.DefaultCache(), Offline: true, Output: dir,
	})
	if errors.Is(err, fault.NotFound) {
		needs.Missing(t, "a kernel (make deps-boot): %v", err)
	}
	must(t, err)
	for _, missing := range built.Missing {
		needs.Missing(t, "the package %s for %s (make deps-boot)", missing.Package, arch)
	}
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
