package dryrun_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/uuid"

	"muster/internal/config"
	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/cputime"
	"muster/internal/platform/jsondoc"
	"muster/internal/processing/dryrun"
	"muster/internal/processing/hooks"
	"muster/internal/registry/builtin"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
	"muster/policies"
	"muster/policies/isolated"
	"muster/policies/sandbox"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// report is a server with 4 NICs, 4 disks and 24 PCI devices: about 6 KB.
func report(n int) []byte {
	var nics, disks, devices []any
	for i := range 4 {
		nics = append(nics, jsondoc.Object{
			"name": fmt.Sprint("eno", i+1), "mac_address": fmt.Sprintf("02:00:00:%02x:%02x:%02x", n>>8, n&255, i), "has_carrier": true,
			"ipv4_address": "198.19.0.1", "ipv6_address": nil, "vendor": "0x8086", "product": "0x1572", "client_id": nil, "biosdevname": "em1", "speed_mbps": 10000,
			"lldp": [][]any{{1, "04020000000001"}, {2, "0545746865726e6574312f31"}, {3, "0078"}, {5, "746f722d6131"}, {127, "0080c2010064"}, {127, "00120f042400"}, {0, ""}},
		})
		disks = append(disks, jsondoc.Object{
			"name": fmt.Sprintf("/dev/sd%c", 'a'+i), "model": "MZ7LH960HAJR", "vendor": "ATA", "size": 960197124096, "rotational": false, "hctl": fmt.Sprintf("0:0:%d:0", i),
			"serial": fmt.Sprintf("S%08d-%d", n, i), "wwn": fmt.Sprintf("0x5002538e0000000%d", i), "wwn_with_extension": fmt.Sprintf("0x5002538e0000000%d", i),
			"wwn_vendor_extension": nil, "by_path": fmt.Sprintf("/dev/disk/by-path/pci-0000:18:00.0-scsi-0:0:%d:0", i),
		})
	}
	for i := range 24 {
		devices = append(devices, jsondoc.Object{"vendor_id": "8086", "product_id": fmt.Sprint(2020 + i), "class": "088000", "revision": "04", "bus": fmt.Sprintf("0000:00:%02x.0", i)})
	}
	body, _ := json.Marshal(jsondoc.Object{"root_disk": disks[0], "error": nil, "pci_devices": devices, "inventory": jsondoc.Object{
		"interfaces": nics, "disks": disks, "hostname": fmt.Sprint("n", n), "memory": jsondoc.Object{"total": 1 << 38, "physical_mb": 262144 + n},
		"cpu": jsondoc.Object{"model_name": "Intel(R) Xeon(R) Gold 6230", "frequency": "2100.000", "count": 80, "architecture": "x86_64",
			"flags": strings.Fields(strings.Repeat("fpu sse4_2 avx512f ", 20))},
		"bmc_address": "198.18.0.1", "bmc_v6address": "::/0", "boot": jsondoc.Object{"current_boot_mode": "uefi"},
		"system_vendor": jsondoc.Object{"manufacturer": "Example", "product_name": "R1", "serial_number": fmt.Sprint(n)},
	}})
	return body
}

// inspectedFleet is nodes on SQLite that have each been inspected once, without policies.
func inspectedFleet(t testing.TB, size int) dryrun.Fleet {
	ctx, db := t.Context(), storetest.SQLite(t)
	pipeline, err := hooks.New(config.Default().Inspection.Processing)
	must(t, err)
	must(t, db.Atomically(ctx, func(tx *store.Store) error {
		for i := range size {
			body := report(i)
			parsed, err := inventory.Parse(body)
			must(t, err)
			out, err := pipeline.Run(hooks.Input{Report: parsed, Node: node.Node{UUID: uuid.NewString(), Name: fmt.Sprint("n", i), Driver: "ipmi", ProvisionState: node.Manageable}})
			must(t, err)
			n, err := tx.AddNode(ctx, out.Node)
			must(t, err)
			for _, port := range out.Ports {
				port.UUID, port.NodeUUID = uuid.NewString(), n.UUID
				_, err = tx.AddPort(ctx, port)
				must(t, err)
			}
			r := run.Run{ID: uuid.NewString(), NodeUUID: n.UUID, Kind: run.Inspection, State: run.Processing, StartedAt: run.Now()}
			report := run.Report{Body: body}
			r.SetReport(report)
			must(t, tx.AddReport(ctx, r, report))
			_, err = tx.AddRun(ctx, r, run.Run{}, nil)
			must(t, err)
			_, err = tx.SaveResult(ctx, r.ID, store.Result{PluginData: out.PluginData}, nil)
			must(t, err)
			must(t, tx.MarkApplied(ctx, r.ID, true, nil))
		}
		return nil
	}))
	return dryrun.Fleet{Store: db, Registry: &builtin.Registry{Store: db}, Hooks: pipeline}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func examples(t testing.TB) *isolated.Set {
	files, err := policies.ReadFiles(policies.Examples())
	must(t, err)
	set, err := isolated.Check(t.Context(), isolated.Source{Files: files}, isolated.Options{})
	must(t, err)
	return set
}

func TestPlanReachesEveryPageInOrder(t *testing.T) {
	const size = 250
	seen := 0
	totals, err := inspectedFleet(t, size).Plan(t.Context(), examples(t), func(p dryrun.NodePlan) error {
		if want := fmt.Sprint("n", seen); p.Name != want {
			return fmt.Errorf("got %s, want %s", p.Name, want)
		}
		seen++
		return nil
	})
	if err != nil || seen != size || totals.Changed != size || len(totals.Effects) != 1 || totals.Effects[0].Nodes != size {
		t.Errorf("saw %d nodes, with the totals %+v: %v", seen, totals, err)
	}
}

func TestPlanForeseesANameThatIsTaken(t *testing.T) {
	set, err := isolated.Check(t.Context(), isolated.Source{Files: policies.Files{"p.rego": `package muster.p
attributes["/name"] := {"n0": "free", "n1": "free", "n2": "n3", "n3": "n3"}[input.node.name]`}}, isolated.Options{})
	must(t, err)
	failures := map[string]string{}
	totals, err := inspectedFleet(t, 4).Plan(t.Context(), set, func(p dryrun.NodePlan) error {
		for _, e := range p.Failed {
			failures[p.Name] = e.Key
		}
		return nil
	})
	must(t, err)
	if totals.Changed != 1 || totals.Failed != 2 || failures["n1"] != `the name "free" is taken by node n0` ||
		!strings.HasPrefix(failures["n2"], `the name "n3" is taken`) {
		t.Errorf("got %v, with the totals %+v", failures, totals)
	}
}

// panicsOn is a judge that panics on the node of that name, and changes no other.
type panicsOn string

func (panicsOn) Expectations() *acceptance.Expectations { return nil }

func (name panicsOn) Judge(_ context.Context, in policies.Input) (policies.Judgement, error) {
	if in.Node.Name == string(name) {
		panic("illegal value")
	}
	return policies.Judgement{Node: in.Node}, nil
}

func (panicsOn) InputPaths(context.Context) ([]sandbox.InputPath, error) { return nil, nil }

func TestS23APanicIsOneNodesError(t *testing.T) {
	totals, err := inspectedFleet(t, 3).Plan(t.Context(), panicsOn("n1"), func(dryrun.NodePlan) error { return nil })
	must(t, err)
	if totals.Errors != 1 || totals.Unchanged != 2 {
		t.Errorf("got %+v", totals)
	}
}

func liveHeapMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkFleet runs over 10,000 nodes. Flat memory shows as an equal live heap at the 1,000th and the last.
func BenchmarkFleet(b *testing.B) {
	const size = 10_000
	fleet, set := inspectedFleet(b, size), examples(b)
	b.Run("plan", func(b *testing.B) {
		defer cputime.Report(b)()
		heap := map[int]float64{}
		for b.Loop() {
			seen := 0
			totals, err := fleet.Plan(b.Context(), set, func(dryrun.NodePlan) error {
				if seen++; seen == 1000 || seen == size {
					heap[seen] = liveHeapMiB()
				}
				return nil
			})
			if err != nil || totals.Changed != size {
				b.Fatal(totals, err)
			}
		}
		b.ReportMetric(heap[1000], "MiB-at-1000")
		b.ReportMetric(heap[size], "MiB-at-10000")
	})
	for name, expression := range map[string]string{
		"find":            `some disk in input.inventory.disks; disk.name == "/dev/sdb"; serial := disk.serial`,
		"find-everything": `object.keys(input) != set()`,
	} {
		b.Run(name, func(b *testing.B) {
			search, err := set.Search(b.Context(), expression)
			must(b, err)
			defer cputime.Report(b)()
			for b.Loop() {
				if found, err := fleet.Find(b.Context(), search, func(dryrun.Match) error { return nil }); err != nil || found.Matched != size {
					b.Fatal(found, err)
				}
			}
		})
	}
}
