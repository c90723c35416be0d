package ramdisk_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/boot/ramdisk"
	"muster/internal/config"
	"muster/internal/platform/fault"
	"muster/internal/testenv/boottest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServer(t *testing.T) {
	const mac = "52:54:00:00:01:0a"
	dir := t.TempDir()
	settings := config.Boot{Kernel: filepath.Join(dir, "k"), Ramdisk: filepath.Join(dir, "r"), KernelParams: "console=ttyS0\n"}
	must(t, os.WriteFile(settings.Kernel, []byte("the kernel"), 0o644))
	if _, err := ramdisk.NewServer(settings); err == nil || !strings.Contains(err.Error(), "boot.ramdisk") {
		t.Errorf("without the ramdisk: %v", err)
	}
	must(t, os.WriteFile(settings.Ramdisk, []byte("the ramdisk"), 0o644))
	server, err := ramdisk.NewServer(settings)
	must(t, err)

	for _, c := range []struct {
		send      func(http.ResponseWriter, *http.Request) error
		mac, text string
	}{
		{server.Script, "", "chain --replace inspect.ipxe?mac=${netX/mac:hexhyp}"},
		{server.Script, mac + "%0Ashell", "chain --replace"},
		{server.Script, "52-54-00-00-01-0A", "BOOTIF=" + mac + " ipa-inspection-callback-url=http://192.0.2.1:5050/v1/continue "},
		{server.Script, mac, " console=ttyS0 || goto failed\n"},
		{server.Kernel, mac, "the kernel"},
		{server.Ramdisk, mac, "the ramdisk"},
	} {
		reply := httptest.NewRecorder()
		must(t, c.send(reply, httptest.NewRequest(http.MethodGet, "http://192.0.2.1:5050/?mac="+c.mac, nil)))
		if !strings.Contains(reply.Body.String(), c.text) {
			t.Errorf("no %q in %q", c.text, reply.Body)
		}
	}
}

func TestNothingIsServedByDefault(t *testing.T) {
	server, err := ramdisk.NewServer(config.Boot{})
	must(t, err)
	for _, send := range []func(http.ResponseWriter, *http.Request) error{server.Script, server.Kernel, server.Ramdisk} {
		if err := send(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)); !errors.Is(err, fault.NotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestADirectoryServesEachArchitecture(t *testing.T) {
	if _, err := ramdisk.NewServer(config.Boot{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "muster ramdisk build --dir") {
		t.Errorf("with an empty directory: %v", err)
	}
	server, err := ramdisk.NewServer(config.Boot{Dir: boottest.Dir(t, ramdisk.X86_64, ramdisk.ARM64)})
	must(t, err)
	for _, c := range []struct {
		send       func(http.ResponseWriter, *http.Request) error
		arch, text string
	}{
		{server.Kernel, "i386", "x86_64 kernel"},
		{server.Ramdisk, "arm64", "arm64 ramdisk"},
		{server.Script, "arm64", "kernel?mac=52-54-00-00-01-0a&arch=arm64 "},
	} {
		reply := httptest.NewRecorder()
		must(t, c.send(reply, httptest.NewRequest(http.MethodGet, "/?mac=52-54-00-00-01-0a&arch="+c.arch, nil)))
		if !strings.Contains(reply.Body.String(), c.text) {
			t.Errorf("no %q in %q", c.text, reply.Body)
		}
	}
}
