package bench_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"muster/api/client"
	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

func writeForever(w io.Writer) {
	piece := []byte(strings.Repeat(" ", 32<<10))
	for {
		if _, err := w.Write(piece); err != nil {
			return
		}
	}
}

// BenchmarkHarmfulBMCs starts 200 nodes whose BMCs all answer at once, and inspects a healthy server meanwhile.
func BenchmarkHarmfulBMCs(b *testing.B) {
	justWithinLimits := `{"Name": "` + strings.Repeat("x", 900<<10) + `", "TrustedModules": [` + strings.Repeat("{},", 9000) + `{}], "PowerState": 7}`
	for name, reply := range map[string]http.HandlerFunc{
		"endless": func(w http.ResponseWriter, _ *http.Request) { writeForever(w) },
		"gzip": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			writeForever(gzip.NewWriter(w))
		},
		"headers":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Note", justWithinLimits) },
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"costly":    func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, justWithinLimits) },
	} {
		b.Run(name, func(b *testing.B) { measureHarmfulBMCs(b, reply) })
	}
}

func measureHarmfulBMCs(b *testing.B, reply http.HandlerFunc) {
	const count = 200
	d := StartDev(b, "log.level=error", "bmc.timeout=60s")
	allStarted := make(chan struct{})
	bmc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-allStarted:
			reply(w, r)
		case <-r.Context().Done():
		}
	}))
	defer bmc.Close()
	healthy := d.EnrolServer(d.Simulate(sim.Options{Count: 1})[0])
	info := jsondoc.Object{"redfish_address": bmc.URL, "redfish_system_id": "1"}
	for i := range count {
		d.Begin(d.Enrol(node.Node{Name: fmt.Sprint("n", i), Driver: "redfish", DriverInfo: info}, mac(i, 0)))
	}
	time.Sleep(2 * time.Second) // for the last runs to reach their BMC
	close(allStarted)
	began := time.Now()
	d.Begin(healthy)
	d.Await(healthy, run.Finished)
	b.ReportMetric(time.Since(began).Seconds(), "s-for-healthy")
	for i := range count {
		Contains(b, d.AwaitError(fmt.Sprint("n", i)), bmc.Listener.Addr().String())
	}
	b.ReportMetric(time.Since(began).Seconds(), "s-to-fail-all")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(PeakMB(b, d.PID()), "peak-MB")
}

// BenchmarkImport imports a file on SQLite, and posts a report every half second meanwhile.
func BenchmarkImport(b *testing.B) {
	const (
		csvHeader = "name,driver,bmc_address,username,password,mac,rack\n"
		csvRow    = "n%d,ipmi,bmc%[1]d.example,admin,secret,5255%08[1]x,R1\n"
		yamlRow   = "- {name: n%d, driver: ipmi, driver_info: {ipmi_address: b%[1]d.example}, ports: ['5255%08[1]x']}\n"
	)
	b.Run("csv-10000", func(b *testing.B) { measureImport(b, csvHeader, csvRow, 10_000) })
	b.Run("csv-100000", func(b *testing.B) { measureImport(b, csvHeader, csvRow, 100_000) })
	b.Run("yaml-100000", func(b *testing.B) { measureImport(b, "nodes:\n", yamlRow, 100_000) })
}

func measureImport(b *testing.B, header, row string, count int) {
	file := []byte(header)
	for i := range count {
		file = fmt.Appendf(file, row, i)
	}
	d := StartDev(b, "log.level=error")
	server := d.Simulate(sim.Options{Count: 1})[0]
	uuid := d.EnrolServer(server)
	service, err := client.New(client.Options{URL: d.Introspection})
	check(b, err)

	cpuBefore := CPUSeconds(b, d.PID())
	began := time.Now()
	imported := make(chan error, 1)
	go func() {
		_, err := service.ImportNodes(b.Context(), client.NodeFile{Name: "-", Content: file})
		imported <- err
	}()
	var slowest time.Duration
	for len(imported) == 0 {
		d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+uuid+"?manage_boot=false", nil)
		posted := time.Now()
		d.Report(server.Report())
		slowest = max(slowest, time.Since(posted))
		d.Await(uuid, run.Finished)
		time.Sleep(500 * time.Millisecond)
	}
	check(b, <-imported)
	d.Node(fmt.Sprint("n", count-1))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(began).Seconds(), "s")
	b.ReportMetric(CPUSeconds(b, d.PID())-cpuBefore, "cpu-s")
	b.ReportMetric(slowest.Seconds(), "s-slowest-report")
	b.ReportMetric(PeakMB(b, d.PID()), "peak-MB")
}
