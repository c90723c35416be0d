//go:build linux

package ramdisk_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"muster/internal/agent/modules"
	"muster/internal/boot/ramdisk"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)))
}

// unpackedKernel is a small kernel package that was never installed, with real modules, compressed.
func unpackedKernel(t *testing.T) string {
	root := t.TempDir()
	for _, name := range []string{"net/core/failover", "drivers/net/net_failover", "drivers/net/virtio_net", "drivers/net/ethernet/broadcom/tg3", "drivers/net/dummy"} {
		installed, _ := filepath.Glob("/lib/modules/*-amd64/kernel/" + name + ".ko*")
		if len(installed) == 0 {
			needs.Missing(t, "the module %s, from the package linux-image-amd64 (make deps)", name)
		}
		code, err := os.ReadFile(installed[0])
		must(t, err)
		if filepath.Ext(installed[0]) == ".ko" {
			var packed bytes.Buffer
			packer, err := xz.NewWriter(&packed)
			must(t, err)
			_, err = packer.Write(code)
			must(t, errors.Join(err, packer.Close()))
			code = packed.Bytes()
		}
		write(t, root+"/lib/modules/6.12.0/kernel/"+name+".ko.xz", code)
	}
	for _, file := range []string{"boot/vmlinuz-6.12.0", "boot/vmlinuz-6.9.0", "lib/modules/6.9.0/modules.order", "lib/firmware/tigon/tg3.bin"} {
		write(t, filepath.Join(root, file), []byte(file))
	}
	return root
}

func TestBuild(t *testing.T) {
	busybox := needs.Program(t, "busybox", "busybox")
	options := ramdisk.Options{Agent: lab.BuildAgent(t), KernelRoot: unpackedKernel(t), Modules: []string{"dummy"}, Output: t.TempDir()}
	result, err := ramdisk.Build(t.Context(), options)
	must(t, err)
	if result.KernelVersion != "6.12.0" || len(result.LackFirmware) > 0 ||
		!slices.Equal(result.Modules, []string{"dummy", "failover", "net_failover", "tg3", "virtio_net"}) {
		t.Errorf("result = %+v", result)
	}

	unpacked := t.TempDir()
	unpack := exec.Command("sh", "-c", `"$0" zcat <"$1" | "$0" cpio -id init 'lib/*'`, busybox, result.Ramdisk)
	unpack.Dir = unpacked
	if output, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	must(t, exec.Command(unpacked+"/init", "--help").Run())
	_, err = os.Stat(unpacked + "/lib/firmware/tigon/tg3.bin")
	must(t, err)
	var index modules.Index
	text, err := os.ReadFile(filepath.Join(unpacked, modules.IndexFile))
	must(t, errors.Join(err, json.Unmarshal(text, &index)))
	if got := index.Resolve("pci:v000014E4d0000165Fsv00001028sd00001F5Bbc02sc00i00"); !slices.Equal(got, []string{"tg3"}) || !index["dummy"].Always {
		t.Errorf("a BCM5720 gets %v; dummy is %+v", got, index["dummy"])
	}

	for want, spoil := range map[string]func(*ramdisk.Options){
		"CGO_ENABLED=0":          func(o *ramdisk.Options) { o.Agent = "/bin/sh" },
		"cannot read the agent":  func(o *ramdisk.Options) { o.Agent += "x" },
		"no kernel vmlinuz-5.0":  func(o *ramdisk.Options) { o.KernelVersion = "5.0" },
		`the nearest is "dummy"`: func(o *ramdisk.Options) { o.Modules = []string{"dumy"} },
	} {
		bad := options
		spoil(&bad)
		if _, err := ramdisk.Build(t.Context(), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
