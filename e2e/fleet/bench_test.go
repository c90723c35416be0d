package fleet_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/google/uuid"

	"muster/e2e/harness"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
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
	n, nodeErr := tx.Node(ctx, server.Node().Name)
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
	_, resultErr := tx.SaveResult(ctx, r.ID, store.Result{PluginData: report.Extras, Facts: fleet.FactsOf(report)}, nil)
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
