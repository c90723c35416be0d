package bench_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	. "muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func mac(index, nic int) string {
	return fmt.Sprintf("52:54:01:%02x:%02x:%02x", index>>8, index&255, nic)
}

// fleetOf returns a service with count nodes, each with four ports and a finished run, written straight into its store.
func fleetOf(b *testing.B, count int) *Dev {
	d := StartDev(b, append(sameWork, "log.level=error")...)
	keys, err := os.ReadFile(filepath.Join(d.Dir, "keys"))
	check(b, err)
	db := storetest.Open(b, store.SQLiteURL(filepath.Join(d.Dir, "muster.db")), string(keys))
	for first := 0; first < count; first += 200 {
		check(b, db.Atomically(b.Context(), func(tx *store.Store) error {
			for i := first; i < first+200; i++ {
				ports := []node.Port{{Address: mac(i, 0), PXEEnabled: true}, {Address: mac(i, 1)}, {Address: mac(i, 2)}, {Address: mac(i, 3)}}
				n, nodeErr := (&builtin.Registry{Store: tx}).CreateMachine(b.Context(), node.Node{Name: fmt.Sprint("n", i), Driver: "fake-hardware"}, ports)
				_, runErr := tx.AddRun(b.Context(), run.Run{
					ID: uuid.NewString(), NodeUUID: n.UUID, State: run.Finished, Outcome: run.Reported, StartedAt: run.Now(), FinishedAt: run.Now(),
				}, run.Run{}, nil)
				if err := errors.Join(nodeErr, runErr); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return d
}

func BenchmarkBurstOf3000(b *testing.B) {
	d := fleetOf(b, 10_000)
	usual := measure(b, d.Service, 300, map[string]int{"muster": d.PID()})
	large := measure(b, d.Service, 3000, map[string]int{"muster": d.PID()}, "--poll", "10")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(large.perSecond, "inspections/s")
	b.ReportMetric(usual.cpuMS, "cpu-ms-of-300")
	b.ReportMetric(large.cpuMS, "cpu-ms-of-3000")
	b.ReportMetric(large.cpuMS/usual.cpuMS, "ratio")
	b.ReportMetric(large.peakMB, "peak-MB")
}

// BenchmarkLargeReports posts 300 reports at once, each with 10 MiB of logs and 5,000 records.
func BenchmarkLargeReports(b *testing.B) {
	d := StartDev(b, "inspection.hooks=$all_hooks", "policies.source=examples", "log.level=warn")
	servers := d.Simulate(sim.Options{Count: 300})
	bulk := fmt.Sprintf(`,"data":[%s["a","b","c","d"]],"logs":%q}`,
		bytes.Repeat([]byte(`["disk","sda","size","500"],`), 5000), base64.StdEncoding.EncodeToString(make([]byte, 10<<20*3/4)))
	for _, server := range servers {
		d.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/"+d.EnrolServer(server)+"?manage_boot=false", nil)
	}
	began := time.Now()
	var posts sync.WaitGroup
	for _, server := range servers {
		posts.Go(func() {
			own := bytes.TrimSuffix(bytes.TrimSpace(server.Report()), []byte("}"))
			reply, err := http.Post(d.Introspection+"/v1/continue", "", io.MultiReader(bytes.NewReader(own), strings.NewReader(bulk)))
			if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusAccepted {
				b.Errorf("%v, %v", reply, err)
			}
		})
	}
	posts.Wait()
	b.ReportMetric(time.Since(began).Seconds(), "s-to-accept-all")
	for _, server := range servers {
		d.Await(server.Node().Name, run.Finished)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(PeakMB(b, d.PID()), "peak-MB")
}

// BenchmarkWorkerDeath kills a worker while both are waiting on BMCs, and times the slowest run's next step.
func BenchmarkWorkerDeath(b *testing.B) {
	top := StartTopology(b, "bmc.timeout=5m")
	servers := top.Simulate(sim.Options{Count: 40})
	for _, server := range servers {
		server.SetPowerDelay(4 * time.Second)
		top.EnrolServer(server)
	}
	for _, server := range servers {
		top.Begin(server.Node().Name)
	}
	time.Sleep(3 * time.Second)
	top.Workers[0].Kill()
	killed := time.Now()
	var slowest time.Duration
	for _, server := range servers {
		top.Await(server.Node().Name, run.Finished)
		// A machine reports on its own, so it is the processing that shows a worker at work again.
		for _, event := range top.Timeline(server.Node().Name).Events {
			if event.Step == "apply" {
				slowest = max(slowest, event.At.Sub(killed))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "s-to-resume")
}
