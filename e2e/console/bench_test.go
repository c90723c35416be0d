package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/e2e/harness"
	"muster/internal/sim"
)

// largeFleet has 10,000 inspected servers in 501 racks, and a paused batch of them all.
// A sixth of them fail, for the BIOS of their model, and so nearly every rack has trouble.
func largeFleet(b *testing.B) (dev *harness.Dev, batch string) {
	source := filepath.Dir(harness.WriteFile(b, "order.expect.yaml", "where: [model=SIM-G300 GPU]\nfirmware: {bios: 3.1}\n---\n"+order))
	dev = harness.StartDev(b, "policies.source="+source, "policies.poll_period=1s", "log.level=error")
	servers := dev.Simulate(sim.Options{Count: 10_000})
	sheet := "name,driver,mac,bmc_address,system_id,username,password\n"
	var rows strings.Builder
	for _, server := range servers {
		n := server.Node()
		fmt.Fprintf(&rows, "%s,redfish,%s,%s,%s,%s,%s\n", n.Name, server.Ports()[0].Address, n.DriverInfo["redfish_address"], n.DriverInfo["redfish_system_id"], sim.Username, sim.Password)
	}
	dev.CLI("node", "import", harness.WriteFile(b, "servers.csv", sheet+rows.String())).OK(b)
	dev.StoreInspections(servers)
	if err := os.WriteFile(filepath.Join(source, "racks.cabling.csv"), []byte(harness.CablingPlan(servers)), 0o600); err != nil {
		b.Fatal(err)
	}
	harness.Eventually(b, "the plan to be in force", func() bool { return strings.Contains(dev.CLI("policy", "status").Stdout, "racks.cabling.csv") })
	batch = dev.StartBatch("--all", "--at-once", "1")
	dev.CLI("batch", "pause", batch).OK(b)
	dev.CLI("report").OK(b)
	return dev, batch
}

// BenchmarkPages asks for each page 20 times a second for two seconds, so that some requests meet a new reading of the fleet.
func BenchmarkPages(b *testing.B) {
	dev, batch := largeFleet(b)
	get := func(b *testing.B, path string) (ms, kb float64) {
		began := time.Now()
		reply := dev.On(b).API(http.StatusOK, http.MethodGet, path, nil)
		return time.Since(began).Seconds() * 1000, float64(len(reply.Body)) / 1000
	}
	b.Run("the very first", func(b *testing.B) {
		ms, _ := get(b, "/ui/")
		b.ReportMetric(ms, "ms")
		b.ReportMetric(0, "ns/op")
	})
	pages := [][2]string{
		{"overview", "/ui/"}, {"nodes", "/ui/nodes"}, {"nodes-by-serial", "/ui/nodes?sort=-serial&page=50"}, {"nodes-filtered", "/ui/nodes?verdict=fail&name=5&rack=R2*"},
		{"nodes-of-a-cause", "/ui/nodes?cause=old+firmware"}, {"find", "/ui/find?text=sim-5"}, {"node", "/ui/nodes/sim-5003"}, {"history", "/ui/nodes/sim-5003/history"},
		{"explain", "/ui/nodes/sim-5003/policies"}, {"logs", "/ui/nodes/sim-5003/logs"}, {"report", "/ui/report"}, {"rma", "/ui/report?rma=true"},
		{"batches", "/ui/batches"}, {"batch", "/ui/batches/" + batch}, {"steer", "/ui/batches/" + batch + "/abort"}, {"act", "/ui/act?do=inspect"},
		{"accept", "/ui/act?do=accept"}, {"policies", "/ui/policies"}, {"refused", "/ui/refused"}, {"audit", "/ui/audit"}, {"import", "/ui/import"},
	}
	for _, page := range pages {
		b.Run(page[0], func(b *testing.B) {
			var times []float64
			var weight float64
			for began := time.Now(); time.Since(began) < 2*time.Second; time.Sleep(50 * time.Millisecond) {
				ms, kb := get(b, page[1])
				times = append(times, ms)
				weight = max(weight, kb)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "slowest-ms")
			b.ReportMetric(weight, "KB")
			b.ReportMetric(0, "ns/op")
		})
	}
	if *shots != "" {
		tab := newBrowser(b, dev.Introspection)
		for _, page := range pages {
			tab.open(page[1])
			tab.photograph("large-" + page[0])
		}
	}
}

// BenchmarkFiftyTabs times bursts of 300, each on a new service, in turn without and with fifty tabs.
// A tab is a client that asks as the page's script does: browsers would run on other machines.
func BenchmarkFiftyTabs(b *testing.B) {
	const rounds = 7
	var seconds [2][]float64
	for round := range 2 * rounds {
		dev := harness.StartDev(b, "inspection.hooks=$default_processing_hooks", "inspection.add_ports=pxe", "log.level=error")
		ctx, closeTabs := context.WithCancel(b.Context())
		var tabs sync.WaitGroup
		const period = 5 * time.Second
		for tab := range 50 * (round % 2) {
			path := []string{"/ui/", "/ui/nodes", "/ui/", "/ui/nodes?sort=state", "/ui/report"}[tab%5]
			tabs.Go(func() { keepOpen(ctx, b, dev.Introspection+path, period*time.Duration(tab)/50, period) })
		}
		seconds[round%2] = append(seconds[round%2], 300/harness.Burst(b, dev.Service, 300).PerSecond)
		closeTabs()
		tabs.Wait()
		dev.Kill()
	}
	b.Logf("seconds without tabs %.1f, with them %.1f", seconds[0], seconds[1])
	slices.Sort(seconds[0])
	slices.Sort(seconds[1])
	b.ReportMetric(100*(seconds[1][rounds/2]/seconds[0][rounds/2]-1), "%-slower")
	b.ReportMetric(0, "ns/op")
}

func keepOpen(ctx context.Context, b *testing.B, url string, firstPause, period time.Duration) {
	etag := ""
	for pause := firstPause; ; pause = period {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		req, _ := http.NewRequest(http.MethodGet, url, nil) // The URL is well formed.
		req.Header.Set("If-None-Match", etag)
		reply, err := http.DefaultClient.Do(req)
		if err != nil || reply.StatusCode >= http.StatusBadRequest {
			b.Errorf("%s: %v, %v", url, reply, err)
			return
		}
		etag = reply.Header.Get("ETag")
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}
