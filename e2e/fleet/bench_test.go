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
	"time"

	"github.com/google/uuid"

	"muster/e2e/harness"
	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/report"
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
	source := filepath.Dir(harness.WriteFile(b, "none.rego", "package lib\n"))
	dev := harness.StartDev(b, "policies.source="+source, "policies.poll_period=1s")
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

	judgeAgain(b, dev, source, servers)
	measure("report", "10000 nodes", "report")
	measure("report as JSON", "sim-10000", "report", "-o", "json")
	measure("report as HTML", "sim-10000", "report", "-o", "html")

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

// judgeAgain times a change of the order from the saving of its file, which is polled each second, to the last verdict.
// Every other order fails every server. The last one does not, so that the reports which follow are of a usual fleet.
func judgeAgain(b *testing.B, dev *harness.Dev, source string, servers []*sim.Server) {
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(source, name), []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	plan := "node,nic,switch,port\n"
	for i, server := range servers {
		plan += fmt.Sprintf("%s,eno1,tor-a%d,Eth1/%d\n%[1]s,eno2,tor-b%[2]d,Eth1/%[3]d\n", server.Node().Name, i/12+1, i%12+1)
	}
	write("racks.cabling.csv", plan)
	var models []string
	for _, good := range []string{"sim-013", "sim-019", "sim-023"} {
		models = append(models, dev.CLI("expect", "from", good).OK(b))
	}
	order := strings.Join(models, "---\n")
	change := func(b *testing.B, text string, judged func(failed int) bool) {
		write("order.expect.yaml", text)
		harness.Eventually(b, "the verdicts to follow", func() bool {
			time.Sleep(250 * time.Millisecond)
			reply := dev.On(b).API(http.StatusOK, http.MethodGet, "/v1/fleet/report", nil)
			totals := harness.Decode[report.Report](b, reply.Body).Totals
			return judged(totals.Fail) && totals.Unknown == 0
		})
	}
	b.Run("judge all again, twice", func(b *testing.B) {
		for b.Loop() {
			change(b, strings.ReplaceAll(order, `bios: "`, `bios: "9`), func(failed int) bool { return failed == fleetSize })
			change(b, order, func(failed int) bool { return failed > 0 && failed < 10 })
		}
	})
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
	parsed, parseErr := inventory.Parse(body)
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
	_, resultErr := tx.SaveResult(ctx, r.ID, store.Result{
		PluginData: parsed.Extras, Facts: fleet.FactsOf(parsed), Machine: identifier.Of(parsed), Hardware: new(acceptance.Known{}.With(r, parsed)),
	}, nil)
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
