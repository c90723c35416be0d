// Package bench_test measures the built binary. `make bench BENCH=NAME` runs one benchmark.
package bench_test

import (
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "muster/e2e/harness"
	"muster/internal/run"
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

// figures are for one inspection, except for the rate, the callback's time and the memory.
type figures struct {
	perSecond, cpuMS, callbackP99MS, peakMB float64
	cpuMSOf                                 map[string]float64 // by the kind of process
	statements, transactions                float64            // in Muster's database
	transitions, events                     float64            // in Temporal
}

func (f *figures) addCPU(kind string, ms float64) {
	f.cpuMS += ms
	f.cpuMSOf[kind] += ms
}

// measure runs a burst, and adds up what the given processes spent on its timed part. Names that differ only in a final digit are one kind.
func measure(b *testing.B, s Service, count int, pids map[string]int, flags ...string) figures {
	for name, pid := range pids {
		flags = append(flags, "--pid", fmt.Sprintf("%s=%d", name, pid))
	}
	result := Burst(b, s, count, append(flags, "--timeout", "1800")...)
	delete(result.Processes, "driver")
	f := figures{
		perSecond:     result.PerSecond,
		callbackP99MS: result.CallbackMS.P99,
		cpuMSOf:       map[string]float64{},
		statements:    result.Counters["muster_database_statements_total"] / float64(count),
		transactions:  result.Counters["muster_database_transactions_total"] / float64(count),
	}
	for name, process := range result.Processes {
		f.addCPU(strings.TrimRight(name, "12"), process.CPUSeconds*1000/float64(count))
		f.peakMB += process.PeakMB * (1 << 20) / 1e6
	}
	return f
}

const burstSize = 300

// BenchmarkAgainstInspector compares each row with the peer's, and each topology with its limit in the row before.
func BenchmarkAgainstInspector(b *testing.B) {
	var muster, peer, limit figures
	row := func(name string, keep *figures, measure func(b *testing.B) figures) {
		b.Run(name, func(b *testing.B) {
			*keep = measure(b)
			report(b, *keep, peer, limit)
		})
	}
	row("ironic-inspector with Ironic", &peer, func(b *testing.B) figures {
		s, pids := startPeer(b)
		return measure(b, s, burstSize, pids)
	})
	row("limit of muster dev", &limit, func(b *testing.B) figures {
		d := StartDev(b)
		return measureLimit(b, d.Temporal, burstSize, map[string]int{"temporal": d.PID()})
	})
	row("muster dev", &muster, measureDev)
	row("limit of the PostgreSQL topology", &limit, func(b *testing.B) figures {
		top := StartBackends(b)
		top.Muster("migrate").OK(b) // It creates the namespace.
		return measureLimit(b, top.TemporalAddress, burstSize, backendsOf(b, top))
	})
	row("PostgreSQL topology", &muster, measureTopology)
}

func measureDev(b *testing.B) figures {
	d := StartDev(b, sameWork...)
	f := measure(b, d.Service, burstSize, map[string]int{"muster": d.PID()}, "--metrics", d.Introspection+"/metrics")
	f.transitions, f.events = sizeOfWorkflows(b, Temporal(b, d.Temporal), run.InspectWorkflow)
	return f
}

func measureTopology(b *testing.B) figures {
	top := StartTopology(b, sameWork...)
	pids := backendsOf(b, top)
	pids["haproxy"] = top.HAProxy.PID()
	var flags []string
	for kind, members := range map[string][]*Member{"api": top.APIs, "worker": top.Workers} {
		for i, member := range members {
			pids[fmt.Sprint(kind, i+1)] = member.PID()
			flags = append(flags, "--metrics", member.URL+"/metrics")
		}
	}
	f := measure(b, top.Service, burstSize, pids, flags...)
	f.transitions, f.events = sizeOfWorkflows(b, Temporal(b, top.TemporalAddress), run.InspectWorkflow)
	return f
}

func backendsOf(b *testing.B, top *Topology) map[string]int {
	postgres, err := top.Postgres.PID()
	check(b, err)
	return map[string]int{"postgres": postgres, "temporal": top.Temporal.PID()}
}

// report leaves out what a row has not measured, and the ratios to rows that have not run.
func report(b *testing.B, f, peer, limit figures) {
	metrics := map[string]float64{
		"inspections/s":     f.perSecond,
		"cpu-ms/inspection": f.cpuMS,
		"callback-p99-ms":   f.callbackP99MS,
		"x-throughput":      f.perSecond / peer.perSecond,
		"x-less-cpu":        peer.cpuMS / f.cpuMS,
		"x-cpu-of-limit":    f.cpuMS / limit.cpuMS,
		"sql-statements":    f.statements,
		"sql-transactions":  f.transactions,
		"state-transitions": f.transitions,
		"history-events":    f.events,
	}
	for kind, ms := range f.cpuMSOf {
		metrics["%-cpu-"+kind] = 100 * ms / f.cpuMS
	}
	b.ReportMetric(0, "ns/op")
	for unit, value := range metrics {
		if value != 0 && !math.IsInf(value, 0) {
			b.ReportMetric(value, unit)
		}
	}
}

func startPeer(b *testing.B) (Service, map[string]int) {
	needs.Program(b, "ironic-inspector", "python3-ironic-inspector")
	script, dir, ironic, inspector := needs.Checkout("e2e", "peers", "openstack-peer"), b.TempDir(), FreeAddress(b), FreeAddress(b)
	port := func(address string) string { _, port, _ := net.SplitHostPort(address); return port }
	check(b, os.WriteFile(filepath.Join(dir, "inspector.local.conf"), []byte("[processing]\nprocessing_hooks = $default_processing_hooks\n"), 0o600))
	Run(b, nil, script, "up", dir, "--ironic-port", port(ironic), "--inspector-port", port(inspector)).OK(b)
	b.Cleanup(func() { Run(b, nil, script, "down", dir).OK(b) })
	pids := map[string]int{}
	for _, name := range []string{"ironic", "inspector"} {
		text, err := os.ReadFile(filepath.Join(dir, name+".pid"))
		check(b, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		check(b, err)
		pids[name] = pid
	}
	return Service{T: b, Introspection: "http://" + inspector, Baremetal: "http://" + ironic}, pids
}
