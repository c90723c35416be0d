package iso_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"

	"muster/internal/boot/iso"
)

const (
	sector = 2048
	config = "linux /kernel for=one-machine\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "image.iso")
	must(t, os.WriteFile(path, content, 0o644))
	return path
}

func open(t *testing.T, path, config string) *iso.Image {
	image, err := iso.Open(path, config)
	must(t, err)
	t.Cleanup(func() { image.Close() })
	return image
}

func TestImage(t *testing.T) {
	stored, err := iso.Build(iso.Contents{EFIArch: "aa64", Shim: []byte("the shim"), GRUB: []byte("the GRUB"), Kernel: []byte("k"), Ramdisk: []byte("r")})
	must(t, err)
	path := write(t, stored)
	served, err := io.ReadAll(open(t, path, config))
	must(t, err)
	at := bytes.Index(served, []byte(config))

	t.Run("only grub.cfg differs from the stored file", func(t *testing.T) {
		storage, err := file.OpenFromPath(write(t, served), true)
		must(t, err)
		defer storage.Close()
		disc, err := iso9660.Read(storage, 0, 0, sector)
		must(t, err)
		for name, want := range map[string]string{"boot/grub/grub.cfg": strings.TrimSpace(config), "kernel": "k", "ramdisk": "r", ".disk/info": "Muster"} {
			if got, err := disc.ReadFile(name); strings.TrimSpace(string(got)) != want {
				t.Errorf("%s is %.100q, %v", name, got, err)
			}
		}
		if len(served)%sector != 0 || !bytes.Equal(served[:at], stored[:at]) || !bytes.Equal(served[at+4*sector:], stored[at+4*sector:]) {
			t.Error("the rest has changed, or is not in whole sectors")
		}
	})

	t.Run("El Torito leads UEFI to the loaders", func(t *testing.T) {
		const bootRecord, efiPlatform = 17 * sector, 0xef
		catalogue := served[binary.LittleEndian.Uint32(served[bootRecord+0x47:])*sector:]
		entry := catalogue[32:]
		fat := served[binary.LittleEndian.Uint32(entry[8:])*sector:][:512*int(binary.LittleEndian.Uint16(entry[6:]))]
		if catalogue[1] != efiPlatform {
			t.Errorf("the platform is %#x", catalogue[1])
		}
		for _, want := range []string{"BOOTAA64EFI", "GRUBAA64EFI", "the shim", "the GRUB"} {
			if !bytes.Contains(fat, []byte(want)) {
				t.Errorf("the boot image lacks %q", want)
			}
		}
	})

	t.Run("ranges agree with the whole", func(t *testing.T) {
		end := at + 4*sector
		for _, r := range [][2]int{{0, 0}, {at - 5, at - 1}, {at - 5, at}, {at + 3, at + 9}, {end - 1, end + 9}, {end, end + 9}, {at - 9, end + 9}, {len(served) - 1, len(served) - 1}} {
			request := httptest.NewRequest(http.MethodGet, "/", nil)
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", r[0], r[1]))
			reply := httptest.NewRecorder()
			open(t, path, config).ServeHTTP(reply, request)
			if reply.Code != http.StatusPartialContent || !bytes.Equal(reply.Body.Bytes(), served[r[0]:r[1]+1]) {
				t.Errorf("%v: %d %.40q", r, reply.Code, reply.Body)
			}
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for _, c := range []struct{ path, config, want string }{
			{path, strings.Repeat("x", 4*sector+1), "too long"},
			{write(t, stored[:len(stored)-sector]), config, "cut short"},
			{write(t, nil), config, "cut short"},
		} {
			if _, err := iso.Open(c.path, c.config); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
	})
}
