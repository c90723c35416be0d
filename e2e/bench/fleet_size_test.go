package bench_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"muster/activities"
	. "muster/e2e/harness"
	"muster/internal/run"
	"muster/internal/sim"
)

// BenchmarkFleetSize compares 10,000 nodes with 100,000, each with four ports and an inventory, on PostgreSQL.
func BenchmarkFleetSize(b *testing.B) {
	servers := Service{T: b}.Simulate(sim.Options{Count: hallSize})
	fleets := [2]installation{startWithHalls(b, servers, 1), startWithHalls(b, servers, 10)}
	compareFleets(b, fleets)
}

func compareFleets(b *testing.B, fleets [2]installation) {
	for _, in := range fleets {
		in.CLI("report").OK(b) // The first one judges every node.
	}
	for _, q := range questions {
		compare(b, fleets, q.name, 101, q.ask)
	}
	compare(b, fleets, "page of nodes by a field without an index", 11, metal("/v1/nodes?limit=100&sort_key=power_state", `"next"`))
	compare(b, fleets, "select by a test that no index serves", 11, selecting(`{"where": ["rack=*0R250"]}`))
	compare(b, fleets, "report", 5, command("nodes", "report"))
	compare(b, fleets, "report as JSON", 1, command("h0-05000", "report", "-o", "json"))
	compare(b, fleets, "fleet outliers", 5, command("0000 servers", "fleet", "outliers"))
	compare(b, fleets, "fleet cabling", 1, command("h0-05000", "fleet", "cabling"))
	compare(b, fleets, "fleet find", 1, command("0000 inspected nodes match", "fleet", "find", "input.inventory.cpu.count < 0"))
	compare(b, fleets, "retention", 1, prune)
	b.Run("size", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		for i, size := range []string{"10000", "100000"} {
			bytes, err := strconv.ParseFloat(fleets[i].SQL("SELECT pg_database_size('postgres')")[0], 64)
			check(b, err)
			b.ReportMetric(bytes/1e6, "database-MB-at-"+size)
			b.ReportMetric(PeakMB(b, fleets[i].api.PID()), "api-peak-MB-at-"+size)
			b.ReportMetric(PeakMB(b, fleets[i].worker.PID()), "worker-peak-MB-at-"+size)
		}
	})
}

// step is one thing to time. It returns the peak memory of the command that it ran, if any.
type step func(b *testing.B, in installation) (commandMB float64)

// compare asks both fleets in turn, so that a busy moment hits them alike, and reports the medians.
func compare(b *testing.B, fleets [2]installation, name string, times int, do step) {
	b.Run(name, func(b *testing.B) {
		var took [2][]time.Duration
		var commandMB float64
		for range times {
			for i, in := range fleets {
				began := time.Now()
				commandMB = max(commandMB, do(b, in))
				took[i] = append(took[i], time.Since(began))
			}
		}
		medianMS := func(times []time.Duration) float64 {
			slices.Sort(times)
			return times[len(times)/2].Seconds() * 1000
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(medianMS(took[0]), "ms-at-10000")
		b.ReportMetric(medianMS(took[1]), "ms-at-100000")
		b.ReportMetric(medianMS(took[1])/medianMS(took[0]), "ratio")
		if commandMB > 0 {
			b.ReportMetric(commandMB, "command-MB-at-most")
		}
	})
}

// questions have answers of the same size in both fleets.
var questions = []struct {
	name string
	ask  step
}{
	{"status", get("/v1/introspection/h0-05001", `"finished"`)},
	{"lookup", lookUp},
	{"page of statuses", pageAfterNode("/v1/introspection?limit=100&marker=", `"finished"`)},
	{"page of failed statuses", get("/v1/introspection?limit=100&state=error", run.AbortedText)},
	{"page of the fleet", pageAfterNode("/v1/fleet/nodes?limit=100&marker=", "h0-0")},
	{"page of a broad selection", pageAfterNode("/v1/fleet/nodes?where=verdict!=fail&where=rack!=H0R1&limit=100&marker=", "h0-05100")},
	{"page of nodes", metalPageAfterNode("/v1/nodes?limit=100&marker=", "h0-0")},
	{"page of nodes in detail", metalPageAfterNode("/v1/nodes/detail?limit=100&marker=", "h0-0")},
	{"page of nodes by name", metalPageAfterNode("/v1/nodes?limit=100&sort_key=name&marker=", "h0-05100")},
	{"page of nodes in maintenance", metal("/v1/nodes?limit=100&maintenance=true", "h0-05000")},
	{"page of active nodes", metal("/v1/nodes?limit=100&provision_state=active", `"nodes":[]`)},
	{"page of nodes with an instance", metal("/v1/nodes?limit=100&associated=true", `"nodes":[]`)},
	{"page of ports", metal("/v1/ports/detail?limit=100", "52:54:60:")},
	{"page of ports by address", metal("/v1/ports?limit=100&sort_key=address", hallMAC(0, 25, 4))},
	{"page of the console's nodes", get("/ui/nodes?page=50", "h0-05000")},
	{"select a rack", selecting(`{"where": ["rack=H0R250"]}`)},
	{"select by four keys", selecting(`{"where": ["state=error", "model=SIM-*", "rack=H0R250,H0R7", "trait!=CUSTOM_A"]}`)},
	{"select by a state", selecting(`{"where": ["state!=finished"]}`)},
	{"select by a glob", selecting(`{"nodes": ["h0-050??"]}`)},
	{"select by a glob that begins with a star", selecting(`{"nodes": ["*0-0500?"]}`)},
	{"select by names", selecting(`{"nodes": ["h0-05000", "h0-00001"]}`)},
	{"find a MAC", get("/v1/fleet/search?text=5254.6013.8802", "h0-05000")},
	{"find a disk", get("/v1/fleet/search?text=h0s05000d2", "h0-05000")},
	{"find part of a name", get("/v1/fleet/search?text=0-0500", "h0-05000")},
	{"find nothing", get("/v1/fleet/search?text=nothing", `"matches":[]`)},
}

func request(send func(s Service) Reply, want string) step {
	return func(b *testing.B, in installation) float64 {
		Contains(b, string(send(in.On(b)).Body), want)
		if b.Failed() {
			b.FailNow()
		}
		return 0
	}
}

func get(path, want string) step {
	return request(func(s Service) Reply { return s.API(http.StatusOK, http.MethodGet, path, nil) }, want)
}

func metal(path, want string) step {
	return request(func(s Service) Reply { return s.Metal(http.StatusOK, http.MethodGet, path, nil) }, want)
}

func selecting(body string) step {
	return request(func(s Service) Reply { return s.API(http.StatusOK, http.MethodPost, "/v1/fleet/select", body) }, "h0-05000")
}

func pageAfterNode(path, want string) step {
	return func(b *testing.B, in installation) float64 { return get(path+in.marker, want)(b, in) }
}

func metalPageAfterNode(path, want string) step {
	return func(b *testing.B, in installation) float64 { return metal(path+in.marker, want)(b, in) }
}

// lookUp reports for an idle node, so the lookup goes all the way: open runs, then ports, then the refusal is stored.
func lookUp(b *testing.B, in installation) float64 {
	report := fmt.Sprintf(`{"inventory":{"interfaces":[{"name":"e","mac_address":%q}]}}`, hallMAC(0, 5001, 1))
	in.On(b).API(http.StatusBadRequest, http.MethodPost, "/v1/continue", report)
	return 0
}

func command(want string, args ...string) step {
	return func(b *testing.B, in installation) float64 {
		result := in.On(b).CLI(args...)
		Contains(b, result.OK(b), want)
		return result.PeakMB
	}
}

// prune runs the workflow that the schedule of retention starts.
func prune(b *testing.B, in installation) float64 {
	options := client.StartWorkflowOptions{TaskQueue: run.TaskQueue}
	started, err := Temporal(b, in.TemporalAddress).ExecuteWorkflow(b.Context(), options, run.UpkeepWorkflow, activities.Prune)
	check(b, err)
	var removed int
	check(b, started.Get(b.Context(), &removed))
	if removed != in.nodes {
		b.Errorf("retention removed %d runs, want one for each of %d nodes", removed, in.nodes)
	}
	return 0
}
