package netboot

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pin/tftp/v3"

	"muster/internal/boot/ramdisk"
)

const ownFiles = "x86_64/52-54-00-00-00-0a/"

// serveTFTP listens on loopback until the test ends.
func (h *host) serveTFTP() (*tftpService, *net.UDPAddr) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(h.t, err)
	service := h.newTFTP()
	go service.serve(h.t.Context(), conn, h.settings.TFTPBlockSize)
	return service, conn.LocalAddr().(*net.UDPAddr)
}

func fetch(t *testing.T, server *net.UDPAddr, name string) string {
	client, err := tftp.NewClient(server.String())
	must(t, err)
	transfer, err := client.Receive(name, "octet")
	if err != nil {
		return err.Error()
	}
	var content bytes.Buffer
	_, err = transfer.WriteTo(&content)
	must(t, err)
	return content.String()
}

func TestTFTPSendsOnlyBootFilesAndOnlyToThoseServed(t *testing.T) {
	h := newHostOn(t, &memoryStore{}, "boot.kernel_params=console=ttyS0")
	_, server := h.serveTFTP()
	for name, want := range map[string]string{
		ownFiles + "shim.efi":                   contentOf(ramdisk.X86_64, ramdisk.Shim),
		ownFiles + "undionly.kpxe\xff":          contentOf(ramdisk.X86_64, ramdisk.IPXEBIOS),
		`\x86_64\52-54-00-00-00-0a\grubx64.efi`: contentOf(ramdisk.X86_64, ramdisk.NetGRUB),
		"arm64/52-54-00-00-00-0a//grubaa64.efi": contentOf(ramdisk.ARM64, ramdisk.NetGRUB),
		"/arm64/" + macA + "/kernel":            contentOf(ramdisk.ARM64, ramdisk.Kernel),
		"/grub/grub.cfg":                        firstGRUBConfig,
	} {
		expect(t, name, fetch(t, server, name), want)
	}
	expectText(t, fetch(t, server, ownFiles+"grub.cfg"),
		"linux '/x86_64/"+macA+"/kernel' BOOTIF="+macA, "http://192.0.2.1:5051/v1/continue", "console=ttyS0", "initrd '/x86_64/"+macA+"/ramdisk'")

	for _, name := range []string{
		"secret", "../secret", "/etc/passwd", ownFiles + "..", ownFiles + "../secret", "x86_64/../secret", ownFiles + "grub-cd.efi", "x86_64/kernel",
		"x86_64/" + idleMAC + "/kernel", "x86_64/" + otherMAC + "/kernel", "arm64/" + macA + "/snponly.efi",
	} {
		expectText(t, fetch(t, server, name), errNoSuchFile.Error())
	}
	client, err := tftp.NewClient(server.String())
	must(t, err)
	if _, err := client.Send(ownFiles+"kernel", "octet"); err == nil {
		t.Error("an upload was accepted")
	}
	must(t, h.Gate.Block(t.Context()))
	expectText(t, fetch(t, server, ownFiles+"kernel"), errNoSuchFile.Error())
	expectText(t, fetch(t, server, "/grub/grub.cfg"), errNoSuchFile.Error())
}

func readRequest(name string, options ...string) []byte {
	return []byte("\x00\x01" + strings.Join(append([]string{name, "octet"}, options...), "\x00") + "\x00")
}

// firstReply sends a request from a new port, and never acknowledges.
func firstReply(t *testing.T, server *net.UDPAddr, request []byte) (conn *net.UDPConn, from *net.UDPAddr, reply string) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: server.IP})
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = conn.WriteTo(request, server)
	must(t, err)
	buffer := make([]byte, 1<<16)
	n, from, err := conn.ReadFromUDP(buffer)
	must(t, err)
	return conn, from, string(buffer[:n])
}

func (s *tftpService) transfers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func TestTFTPIsBounded(t *testing.T) {
	h := newHostOn(t, &memoryStore{})
	service, server := h.serveTFTP()
	conn, from, options := firstReply(t, server, readRequest(ownFiles+"kernel", "tsize", "0", "blksize", "65000"))
	expectText(t, options, "blksize\x001468\x00", fmt.Sprintf("tsize\x00%d\x00", len(contentOf(ramdisk.X86_64, ramdisk.Kernel))))
	_, err := conn.WriteTo([]byte("\x00\x05\x00\x08only the size\x00"), from)
	must(t, err)
	for service.transfers() > 0 {
		time.Sleep(time.Millisecond)
	}
	expect(t, "the steps of asking for the size", h.steps(), "")

	for range maxTransfersEach {
		firstReply(t, server, readRequest(ownFiles+"kernel"))
	}
	_, _, refusal := firstReply(t, server, readRequest(ownFiles+"kernel"))
	expectText(t, refusal, errBusy.Error())
}

func TestHTTPBoot(t *testing.T) {
	h := newHostOn(t, &memoryStore{})
	handler := h.Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	get := func(method, path string) string {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(method, path, nil))
		return fmt.Sprint(reply.Code, " ", reply.Header().Get("Content-Type"))
	}
	expect(t, "HEAD", get(http.MethodHead, httpPrefix+ownFiles+"snponly.efi"), "200 application/efi")
	expect(t, "its steps", h.steps(), "")
	expect(t, "GET", get(http.MethodGet, httpPrefix+ownFiles+"/snponly.efi"), "200 application/efi")
	expect(t, "its steps", h.steps(), "unsigned-loader: "+macA+" fetched iPXE by HTTP")
	expectText(t, get(http.MethodGet, httpPrefix+"x86_64/"+idleMAC+"/snponly.efi"), "404")
	expectText(t, get(http.MethodGet, httpPrefix+ownFiles+"../../secret"), "404")
	expectText(t, get(http.MethodPost, "/v1/continue"), "418")
}
