package ramdisk_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/ramdisk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHandler(t *testing.T) {
	const mac = "52:54:00:00:01:0a"
	dir := t.TempDir()
	settings := config.Boot{Kernel: filepath.Join(dir, "k"), Ramdisk: filepath.Join(dir, "r"), KernelParams: "console=ttyS0\n"}
	var fetches []ramdisk.File
	fetched := func(_ context.Context, by string, file ramdisk.File) {
		if by == mac {
			fetches = append(fetches, file)
		}
	}
	must(t, os.WriteFile(settings.Kernel, []byte("the kernel"), 0o644))
	if _, err := ramdisk.Handler(settings, fetched); err == nil || !strings.Contains(err.Error(), "boot.ramdisk") {
		t.Errorf("without the ramdisk: %v", err)
	}
	must(t, os.WriteFile(settings.Ramdisk, []byte("the ramdisk"), 0o644))
	handler, err := ramdisk.Handler(settings, fetched)
	must(t, err)

	for _, c := range []struct {
		path   string
		status int
		text   string
	}{
		{"inspect.ipxe", 200, "chain --replace inspect.ipxe?mac=${netX/mac:hexhyp}"},
		{"inspect.ipxe?mac=" + mac + "%0Ashell", 200, "chain --replace"},
		{"inspect.ipxe?mac=52-54-00-00-01-0A", 200, "BOOTIF=" + mac + " ipa-inspection-callback-url=http://192.0.2.1:5050/v1/continue "},
		{"inspect.ipxe?mac=52:54:00:00:01:0b", 200, " console=ttyS0 || goto failed\n"},
		{"kernel?mac=" + mac, 200, "the kernel"},
		{"ramdisk?mac=" + mac, 200, "the ramdisk"},
		{"k", 404, "not found"},
	} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://192.0.2.1:5050/boot/"+c.path, nil))
		if reply.Code != c.status || !strings.Contains(reply.Body.String(), c.text) {
			t.Errorf("%s: %d %q, want %d with %q", c.path, reply.Code, reply.Body, c.status, c.text)
		}
	}
	if !slices.Equal(fetches, []ramdisk.File{ramdisk.Script, ramdisk.Kernel, ramdisk.Ramdisk}) {
		t.Errorf("fetches = %q", fetches)
	}
}
