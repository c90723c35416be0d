// Package bench_test measures the built binary. `make bench BENCH=NAME` runs one benchmark.
package bench_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/testenv/needs"
)

// sameWork is ironic-inspector's default: CPU, memory, root device, capabilities, and a port for the boot NIC.
var sameWork = []string{"inspection.hooks=$default_processing_hooks", "inspection.add_ports=pxe"}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

type figures struct{ perSecond, cpuMS, callbackP99MS, peakMB float64 }

// measure runs a burst, and adds up what the given processes spent on its timed part.
func measure(b *testing.B, s Service, count int, pids []int, flags ...string) figures {
	for _, pid := range pids {
		flags = append(flags, "--pid", fmt.Sprintf("%d=%[1]d", pid))
	}
	result := Burst(b, s, count, append(flags, "--timeout", "1800")...)
	delete(result.Processes, "driver")
	f := figures{perSecond: result.PerSecond, callbackP99MS: result.CallbackMS.P99}
	for _, process := range result.Processes {
		f.cpuMS += process.CPUSeconds * 1000 / float64(count)
		f.peakMB += process.PeakMB * (1 << 20) / 1e6
	}
	return f
}

func BenchmarkAgainstInspector(b *testing.B) {
	const count = 300
	var peer figures
	row := func(name string, run func(b *testing.B) figures) {
		b.Run(name, func(b *testing.B) {
			f := run(b)
			if peer == (figures{}) {
				peer = f
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(f.perSecond, "inspections/s")
			b.ReportMetric(f.cpuMS, "cpu-ms/inspection")
			b.ReportMetric(f.callbackP99MS, "callback-p99-ms")
			b.ReportMetric(f.perSecond/peer.perSecond, "x-throughput")
			b.ReportMetric(peer.cpuMS/f.cpuMS, "x-less-cpu")
		})
	}
	row("ironic-inspector with Ironic", func(b *testing.B) figures {
		s, pids := startPeer(b)
		return measure(b, s, count, pids)
	})
	row("muster dev", func(b *testing.B) figures {
		d := StartDev(b, sameWork...)
		return measure(b, d.Service, count, []int{d.PID()})
	})
	row("PostgreSQL topology", func(b *testing.B) figures {
		top := StartTopology(b, sameWork...)
		postgres, err := top.Postgres.PID()
		check(b, err)
		var pids []int
		for _, member := range slices.Concat(top.APIs, top.Workers, []*Member{top.Temporal, top.HAProxy}) {
			pids = append(pids, member.PID())
		}
		// PostgreSQL's processes come and go, so its share covers enrolment and deletion too.
		before := CPUSeconds(b, postgres)
		f := measure(b, top.Service, count, pids)
		f.cpuMS += (CPUSeconds(b, postgres) - before) * 1000 / count
		return f
	})
}

func startPeer(b *testing.B) (Service, []int) {
	needs.Program(b, "ironic-inspector", "python3-ironic-inspector")
	script, dir, ironic, inspector := needs.Checkout("e2e", "peers", "openstack-peer"), b.TempDir(), FreeAddress(b), FreeAddress(b)
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	check(b, os.WriteFile(filepath.Join(dir, "inspector.local.conf"), []byte("[processing]\nprocessing_hooks = $default_processing_hooks\n"), 0o600))
	Run(b, nil, script, "up", dir, "--ironic-port", port(ironic), "--inspector-port", port(inspector)).OK(b)
	b.Cleanup(func() { Run(b, nil, script, "down", dir).OK(b) })
	var pids []int
	for _, name := range []string{"ironic.pid", "inspector.pid"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		check(b, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		check(b, err)
		pids = append(pids, pid)
	}
	return Service{T: b, Introspection: "http://" + inspector, Baremetal: "http://" + ironic}, pids
}
