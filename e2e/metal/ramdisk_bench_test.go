//go:build linux

package metal

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/hardware/inventory"
	"muster/internal/testenv/lab"
	"muster/internal/testenv/needs"
)

// benchMachine has one of each part that QEMU can show. Its network is QEMU's own, in which 10.0.2.2 is this namespace's loopback.
const benchMachine = `-accel tcg -M q35 -m 1024 -smp 2 -nodefaults -display none -no-reboot
	-object memory-backend-ram,id=m0,size=512M -object memory-backend-ram,id=m1,size=512M
	-numa node,cpus=0,memdev=m0 -numa node,cpus=1,memdev=m1
	-device pcie-root-port,id=p1,chassis=1,slot=1 -device pcie-root-port,id=p2,chassis=1,slot=2 -device pcie-root-port,id=p3,chassis=1,slot=3
	-netdev user,id=nic -device e1000e,netdev=nic,bus=p1,romfile=
	-blockdev null-co,node-name=d1,size=21474836480,read-zeroes=on -device nvme,drive=d1,serial=NVME1,bus=p2
	-blockdev null-co,node-name=d2,size=21474836480,read-zeroes=on -device ide-hd,drive=d2,serial=SATA1,bus=ide.0
	-device ipmi-bmc-sim,id=bmc -device isa-ipmi-kcs,bmc=bmc`

// BenchmarkRamdiskAgainstRelease boots the first release's ramdisk and this one in turn, and times each from
// power-on to its report, without LLDP. It also checks that the two reports of one machine show no change.
func BenchmarkRamdiskAgainstRelease(b *testing.B) {
	const release = "1acff81"
	lab.NewNetwork(b) // It checks that this runs in a namespace of its own.
	old := buildRamdisk(b, harness.Released(b, release), releasedAgent(b, release))
	now := buildRamdisk(b, harness.Muster(b), lab.BuildAgent(b))

	var oldTimes, newTimes []time.Duration
	for b.Loop() {
		oldReport, oldTime := bootUntilReport(b, old)
		newReport, newTime := bootUntilReport(b, now)
		oldTimes = append(oldTimes, oldTime)
		newTimes = append(newTimes, newTime)
		if changes := inventory.Diff(oldReport, newReport); len(changes) > 0 || len(newReport.Warnings) > 0 {
			b.Errorf("the upgrade shows the changes %+v and the warnings %q", changes, newReport.Warnings)
		}
	}
	b.Logf("the release took %v, and this ramdisk %v", oldTimes, newTimes)
	addedTime := median(newTimes) - median(oldTimes)
	addedMB := megabytes(b, now.Ramdisk) - megabytes(b, old.Ramdisk)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(newTimes).Seconds(), "s/boot")
	b.ReportMetric(addedTime.Seconds(), "s-added")
	b.ReportMetric(megabytes(b, now.Ramdisk), "MB")
	b.ReportMetric(addedMB, "MB-added")
	if addedTime >= 5*time.Second || addedMB >= 3 {
		b.Errorf("added %v and %.2f MB; the targets are under 5 s and 3 MB", addedTime, addedMB)
	}
}

func releasedAgent(b *testing.B, commit string) string {
	source := b.TempDir()
	archive := filepath.Join(source, "source.tar")
	harness.Run(b, nil, "git", "-C", needs.Checkout(), "archive", "--output", archive, commit).OK(b)
	harness.Run(b, nil, "tar", "-C", source, "-xf", archive).OK(b)
	harness.Run(b, []string{"CGO_ENABLED=0", "GOARCH=amd64"},
		"go", "build", "-C", source, "-buildvcs=false", "-ldflags=-s -w", "-o", "agent", "./cmd/muster-agent").OK(b)
	return filepath.Join(source, "agent")
}

func buildRamdisk(b *testing.B, muster, agent string) ramdisk.Result {
	return harness.Decode[ramdisk.Result](b, harness.Run(b, nil, muster, "ramdisk", "build", "--agent", agent, "--dir", b.TempDir(), "-o", "json").OK(b))
}

func bootUntilReport(b *testing.B, files ramdisk.Result) (*inventory.Report, time.Duration) {
	bodies := make(chan []byte, 1)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // Parse refuses one that is cut short.
		select {
		case bodies <- body:
		default:
		}
		fmt.Fprint(w, "{}")
	}))
	defer service.Close()
	params := fmt.Sprintf("quiet ipa-collect-lldp=0 ipa-inspection-callback-url=http://10.0.2.2:%d/", service.Listener.Addr().(*net.TCPAddr).Port)
	qemu := exec.Command(needs.Program(b, "qemu-system-x86_64", "qemu-system-x86"),
		append(strings.Fields(benchMachine), "-kernel", files.Kernel, "-initrd", files.Ramdisk, "-append", params)...)
	qemu.Stderr = b.Output()
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started := time.Now()
	if err := qemu.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
	}()
	select {
	case body := <-bodies:
		took := time.Since(started).Round(10 * time.Millisecond)
		report, err := inventory.Parse(body)
		if err != nil {
			b.Fatal(err)
		}
		return report, took
	case <-time.After(bootTime):
		b.Fatal("no report came")
		return nil, 0
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func megabytes(b *testing.B, file string) float64 {
	stat, err := os.Stat(file)
	if err != nil {
		b.Fatal(err)
	}
	return float64(stat.Size()) / 1e6
}
