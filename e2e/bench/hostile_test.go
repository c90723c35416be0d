package bench_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/run"
)

var proportionalKB = regexp.MustCompile(`(?m)^Pss:\s+(\d+)`)

// familyMB is the memory of a process and its children, with the pages that they share counted once.
func familyMB(pid string) (total float64) {
	usage, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // A child may have just ended.
	if match := proportionalKB.FindSubmatch(usage); match != nil {
		kilobytes, _ := strconv.ParseFloat(string(match[1]), 64) // The pattern allows only digits.
		total = kilobytes * 1024 / 1e6
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children") // The pattern is valid.
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread may have just ended.
		for child := range strings.FieldsSeq(string(children)) {
			total += familyMB(child)
		}
	}
	return total
}

// underLoad runs load while an ordinary node is inspected again and again. It reports
// how long those inspections took, and the peak memory with and without the policy evaluators.
func underLoad(b *testing.B, d *Dev, load func()) {
	const ordinary = 60_000
	d.Enrol(node.Node{Name: "ordinary", Driver: "fake-hardware"}, mac(ordinary, 0))
	inspect := func() time.Duration {
		began := time.Now()
		d.Inspect("ordinary", reportWith(ordinary, strconv.Quote(began.String())))
		d.Await("ordinary", run.Finished)
		return time.Since(began)
	}
	inspect() // The first inspection after a start also waits for Temporal's task queues.
	var took []time.Duration
	var peak float64
	var watchers sync.WaitGroup
	done := make(chan struct{})
	repeat := func(pause time.Duration, step func()) {
		watchers.Go(func() {
			for {
				step()
				select {
				case <-done:
					return
				case <-time.After(pause):
				}
			}
		})
	}
	repeat(50*time.Millisecond, func() { peak = max(peak, familyMB(strconv.Itoa(d.PID()))) })
	repeat(500*time.Millisecond, func() { took = append(took, inspect()) })
	stop := sync.OnceFunc(func() {
		close(done)
		watchers.Wait()
	})
	defer stop()
	began := time.Now()
	load()
	b.ReportMetric(time.Since(began).Seconds(), "s")
	stop()
	b.ReportMetric(0, "ns/op")
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds(), "s-median-other")
	b.ReportMetric(slices.Max(took).Seconds(), "s-slowest-other")
	b.ReportMetric(PeakMB(b, d.PID()), "peak-MB")
	b.ReportMetric(peak, "peak-MB-with-evaluators")
}

// reportWith is a machine's smallest report, with one more value in its inventory.
func reportWith(index int, value string) string {
	return fmt.Sprintf(`{"inventory": {"cpu": {"count": 8, "architecture": "x86_64"}, "memory": {"physical_mb": 65536},
		"interfaces": [{"name": "eth0", "mac_address": %q, "ipv4_address": "192.0.2.1"}], "more": %s}}`, mac(index, 0), value)
}

// waitingNodes enrols nodes n0, n1 and so on, and starts their inspections.
func waitingNodes(d *Dev, count int) {
	for i := range count {
		uuid := d.Enrol(node.Node{Name: fmt.Sprint("n", i), Driver: "fake-hardware"}, mac(i, 0))
		d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"?manage_boot=false", nil)
	}
}

func atOnce(count int, do func(i int)) {
	var all sync.WaitGroup
	for i := range count {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

// BenchmarkSmallObjects posts 300 reports of 31,000 small objects at once, and then reads them all at once.
func BenchmarkSmallObjects(b *testing.B) {
	const count = 300
	d := StartDev(b, "policies.source=examples", "log.level=warn")
	waitingNodes(d, count)
	objects := "[" + strings.Repeat(`{"a":1},`, 31_000) + "0]"
	underLoad(b, d, func() {
		atOnce(count, func(i int) { d.Report(reportWith(i, objects)) })
		for i := range count {
			d.Await(fmt.Sprint("n", i), run.Finished)
		}
		routes := []string{"data", "diff", "history"}
		atOnce(count, func(i int) {
			d.API(http.StatusOK, http.MethodGet, fmt.Sprintf("/v1/introspection/n%d/%s", i, routes[i%len(routes)]), nil)
		})
	})
}

// BenchmarkStalledSenders holds 4,000 connections, each one byte short of a body of 256 KiB.
func BenchmarkStalledSenders(b *testing.B) {
	const size = 256 << 10
	for _, route := range []string{"continue", "rules"} {
		b.Run(route, func(b *testing.B) {
			d := StartDev(b, "policies.source=examples", "log.level=warn")
			address := strings.TrimPrefix(d.Introspection, "http://")
			request := fmt.Appendf(nil, "POST /v1/%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", route, address, size, strings.Repeat(" ", size-1))
			underLoad(b, d, func() {
				for range 4000 {
					conn, err := net.Dial("tcp", address)
					check(b, err)
					b.Cleanup(func() { conn.Close() })
					_, err = conn.Write(request)
					check(b, err)
				}
				time.Sleep(10 * time.Second)
			})
		})
	}
}

// BenchmarkRunawayPolicies has eight runs at once meet a policy that never ends, or one that doubles a string 30 times.
func BenchmarkRunawayPolicies(b *testing.B) {
	const count = 8
	doubling := `s0 := "abcd"`
	for i := range 30 {
		doubling += fmt.Sprintf(`; s%d := concat("", [s%d, s%[2]d])`, i+1, i)
	}
	for _, c := range []struct{ name, rego, reason string }{
		{name: "endless", rego: `strings.render_template("{{range 999999999999}}{{end}}", {})`, reason: "policies.timeout"},
		{name: "doubling", rego: doubling, reason: "policies.memory_mib"},
	} {
		b.Run(c.name, func(b *testing.B) {
			policy := WriteFile(b, "p.rego", "package muster.p\nwarn contains \"x\" if { input.inventory.more == true; "+c.rego+" }")
			d := StartDev(b, "policies.source="+filepath.Dir(policy), "policies.timeout=2s", "log.level=warn")
			waitingNodes(d, count)
			underLoad(b, d, func() {
				atOnce(count, func(i int) { d.Report(reportWith(i, "true")) })
				for i := range count {
					Contains(b, d.AwaitError(fmt.Sprint("n", i)), "policy muster.p", c.reason)
				}
				found := d.API(http.StatusRequestEntityTooLarge, http.MethodPost, "/v1/fleet/find", map[string]string{"expression": c.rego})
				Contains(b, string(found.Body), c.reason)
			})
		})
	}
}
