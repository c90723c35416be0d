package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"muster/e2e/harness"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

const fleetSize = 10_000

// BenchmarkTenThousandNodes times each command from its start to its exit, against muster dev.
func BenchmarkTenThousandNodes(b *testing.B) {
	dev := harness.StartDev(b)
	servers := dev.Simulate(sim.Options{Count: fleetSize})
	file := harness.WriteFile(b, "servers.csv", spreadsheet(servers))
	measure := func(name, want string, args ...string) {
		b.Run(name, func(b *testing.B) {
			before := cpuSeconds(b, dev.PID())
			for b.Loop() {
				harness.Contains(b, dev.On(b).CLI(args...).OK(b), want)
			}
			b.ReportMetric((cpuSeconds(b, dev.PID())-before)/float64(b.N), "cpu-s/op")
		})
	}
	measure("import dry run", "10000 added", "node", "import", "--dry-run", file)
	dev.CLI("node", "import", file).OK(b)
	measure("import again", "10000 unchanged", "node", "import", file)

	storeInspections(b, dev.Dir, servers)
	measure("outliers", "among 10000 servers", "fleet", "outliers")
	measure("cabling", "sim-10000", "fleet", "cabling")
	measure("cabling as CSV", "sim-10000", "fleet", "cabling", "-o", "csv")
	measure("cabling as JSON", "sim-10000", "fleet", "cabling", "-o", "json")
	measure("history", "finished", "history", "sim-5000")
	measure("diff", "nothing to compare", "diff", "sim-5000")

	// These are requests, as a command takes longer to start than they take.
	request := func(name, want, method, path string, body any) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				harness.Contains(b, string(dev.On(b).API(http.StatusOK, method, path, body).Body), want)
			}
		})
	}
	request("select a rack", "sim-5000", http.MethodPost, "/v1/fleet/select", `{"where": ["rack=R250"]}`)
	request("select by four keys", "sim-5000", http.MethodPost, "/v1/fleet/select", `{"where": ["rack=R250,R7", "state=finished", "model=SIM-*", "maintenance!=true"]}`)
	request("select by a glob", "sim-5000", http.MethodPost, "/v1/fleet/select", `{"nodes": ["sim-50??"]}`)
	request("select all", "sim-5000", http.MethodPost, "/v1/fleet/select", `{"where": ["state=finished"]}`)
	request("find a MAC", "sim-5000", http.MethodGet, "/v1/fleet/search?text=5254.5E13.8802", nil)
	request("find a disk", "sim-5000", http.MethodGet, "/v1/fleet/search?text=sim05000d2", nil)
	request("find part of a name", "sim-5000", http.MethodGet, "/v1/fleet/search?text=m-500", nil)
}

// storeInspections writes what inspecting each server would leave, which is quicker than running the workflows.
func storeInspections(b *testing.B, dir string, servers []*sim.Server) {
	keys, err := os.ReadFile(filepath.Join(dir, "keys"))
	if err != nil {
		b.Fatal(err)
	}
	db := storetest.Open(b, store.SQLiteURL(filepath.Join(dir, "muster.db")), string(keys))
	for batch := range slices.Chunk(servers, 200) {
		err := db.Atomically(b.Context(), func(tx *store.Store) (err error) {
			for _, server := range batch {
				err = errors.Join(err, storeInspection(b.Context(), tx, server))
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

func storeInspection(ctx context.Context, tx *store.Store, server *sim.Server) error {
	body := server.Report()
	report, parseErr := inventory.Parse(body)
	n, nodeErr := tx.UpdateNode(ctx, server.Node().Name, func(n *node.Node) error {
		number, err := strconv.Atoi(strings.TrimPrefix(n.Name, "sim-"))
		n.Extra["rack"] = fmt.Sprint("R", number/20)
		n.Extra["slot"] = jsondoc.Int(number % 20)
		return err
	})
	r := run.Run{
		ID: uuid.NewString(), NodeUUID: n.UUID, NodeName: n.Name, Kind: run.Inspection, State: run.Finished,
		StartedAt: run.Now(), FinishedAt: run.Now(),
	}
	stored := run.Report{Digest: r.ID, Body: body}
	r.SetReport(stored)
	if err := errors.Join(parseErr, nodeErr, tx.AddReport(ctx, r, stored)); err != nil {
		return err
	}
	_, runErr := tx.AddRun(ctx, r, run.Run{}, nil)
	_, resultErr := tx.SaveResult(ctx, r.ID, store.Result{PluginData: report.Extras, Facts: fleet.FactsOf(report), Machine: identifier.Of(report)}, nil)
	return errors.Join(runErr, resultErr, tx.MarkApplied(ctx, r.ID, true, nil))
}

// cpuSeconds adds the service's CPU time to that of the commands that have ended.
func cpuSeconds(b *testing.B, pid int) float64 {
	var commands syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &commands); err != nil {
		b.Fatal(err)
	}
	return harness.CPUSeconds(b, pid) + float64(commands.Utime.Nano()+commands.Stime.Nano())/1e9
}
