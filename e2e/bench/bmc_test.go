package bench_test

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
)

var bmcCount = flag.Int("bmcs", 300, "how many BMCs BenchmarkBMCMethod reads")

const (
	bmcLatency = 200 * time.Millisecond
	// bmcClients is how many requests to start an inspection are sent at a time.
	bmcClients = 16
)

var ironicHeaders = []string{"X-OpenStack-Ironic-API-Version: 1.82", "Content-Type: application/json"}

// bmcReader is a service that inspects nodes by reading their BMCs.
type bmcReader struct {
	Service
	pid   int
	start func(uuid string) (Reply, error)
	// ended counts the inspections that have finished, and fails the benchmark if one has failed.
	ended func() int
}

// BenchmarkBMCMethod has Ironic's redfish inspect interface, and then Muster, read the same slow BMCs.
// The time runs from the first request to start until the last inspection has finished.
func BenchmarkBMCMethod(b *testing.B) {
	fleet, err := sim.Start(sim.Options{Count: *bmcCount, OwnBMCs: true})
	check(b, err)
	defer fleet.Close()
	var ironicPerSecond float64
	b.Run("Ironic", func(b *testing.B) {
		r := ironicReader(b)
		uuids := enrolByAddress(r.Service, fleet)
		// This is not timed. It logs in to each BMC, and Ironic keeps those sessions for the inspections.
		forAll(b, uuids, func(uuid string) (Reply, error) { return provision(r.Service, uuid, "manage") })
		awaitAll(b, func() int { return countIronicNodes(b, r.Service, "provision_state") })
		ironicPerSecond = timeReading(b, r, fleet, uuids)
	})
	b.Run("Muster", func(b *testing.B) {
		r := musterReader(b)
		uuids := enrolByAddress(r.Service, fleet)
		perSecond := timeReading(b, r, fleet, uuids)
		if ironicPerSecond > 0 {
			b.ReportMetric(perSecond/ironicPerSecond, "x-throughput")
		}
		logInventory(b, r.Service, uuids[len(uuids)-1])
	})
}

func enrolByAddress(s Service, fleet *sim.Fleet) (uuids []string) {
	for _, server := range fleet.Servers() {
		server.SetLatency(0)
		uuids = append(uuids, s.Enrol(server.Node()))
	}
	return uuids
}

func timeReading(b *testing.B, r bmcReader, fleet *sim.Fleet, uuids []string) (perSecond float64) {
	for _, server := range fleet.Servers() {
		server.SetLatency(bmcLatency)
	}
	requests, cpu, began := fleet.Requests(), CPUSeconds(b, r.pid), time.Now()
	forAll(b, uuids, r.start)
	awaitAll(b, r.ended)
	count := float64(len(uuids))
	perSecond = count / time.Since(began).Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perSecond, "nodes/s")
	b.ReportMetric(float64(fleet.Requests()-requests)/count, "requests/node")
	b.ReportMetric((CPUSeconds(b, r.pid)-cpu)*1000/count, "cpu-ms/node")

	for i, server := range fleet.Servers() {
		report, err := inventory.Parse(server.Report())
		check(b, err)
		memory, ports := r.Node(uuids[i]).Properties["memory_mb"], slices.Sorted(maps.Keys(r.Ports(uuids[i])))
		if fmt.Sprint(memory) != fmt.Sprint(report.MemoryMB()) || !slices.Equal(ports, report.MACs()) {
			b.Fatalf("%s has %v MiB and the ports %v", server.Node().Name, memory, ports)
		}
	}
	last := uuids[len(uuids)-1]
	b.Logf("the last node has %d ports, and the properties %v", len(r.Ports(last)), r.Node(last).Properties)
	return perSecond
}

// forAll sends a request for each node, which must be accepted.
func forAll(b *testing.B, uuids []string, send func(uuid string) (Reply, error)) {
	var group errgroup.Group
	group.SetLimit(bmcClients)
	for _, uuid := range uuids {
		group.Go(func() error {
			reply, err := send(uuid)
			if err == nil && reply.Status != http.StatusAccepted {
				return fmt.Errorf("%s: HTTP %d: %s", uuid, reply.Status, reply.Body)
			}
			return err
		})
	}
	check(b, group.Wait())
}

// awaitAll pauses after each poll for some times as long as it took, so that polling takes little from the service.
func awaitAll(b *testing.B, ended func() int) {
	for deadline := time.Now().Add(20 * time.Minute); ; {
		began := time.Now()
		count := ended()
		if count == *bmcCount {
			return
		}
		if began.After(deadline) {
			b.Fatalf("only %d nodes are done", count)
		}
		time.Sleep(min(max(4*time.Since(began), 200*time.Millisecond), time.Second))
	}
}

func provision(s Service, uuid, verb string) (Reply, error) {
	return Try(http.MethodPut, s.Baremetal+"/v1/nodes/"+uuid+"/states/provision", jsondoc.Object{"target": verb}, ironicHeaders...)
}

func ironicReader(b *testing.B) bmcReader {
	ironic := peer.StartRedfishIronic(b)
	text, err := os.ReadFile(filepath.Join(ironic.Dir, "ironic.pid"))
	check(b, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(b, err)
	s := Service{T: b, Baremetal: ironic.URL}
	return bmcReader{
		Service: s,
		pid:     pid,
		start:   func(uuid string) (Reply, error) { return provision(s, uuid, "inspect") },
		ended:   func() int { return countIronicNodes(b, s, "inspection_finished_at") },
	}
}

// countIronicNodes counts the manageable, unlocked nodes that have a value in a field.
func countIronicNodes(b *testing.B, s Service, field string) (count int) {
	reply := s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes?fields=provision_state,reservation,last_error,inspection_finished_at", nil)
	for _, n := range Decode[struct{ Nodes []jsondoc.Object }](b, reply.Body).Nodes {
		if n["last_error"] != nil {
			b.Fatal(n["last_error"])
		}
		if n["provision_state"] == "manageable" && n["reservation"] == nil && n[field] != nil {
			count++
		}
	}
	return count
}

func musterReader(b *testing.B) bmcReader {
	// As in Ironic, these hooks set the CPU, the memory and the boot mode, and every NIC gets a port.
	d := StartDev(b, "inspection.hooks=$default_processing_hooks")
	return bmcReader{
		Service: d.Service,
		pid:     d.PID(),
		start: func(uuid string) (Reply, error) {
			return Try(http.MethodPost, d.Introspection+"/v1/introspection/"+uuid+"/out-of-band", nil)
		},
		ended: func() (count int) {
			type status struct {
				Finished bool
				Error    string
			}
			reply := d.API(http.StatusOK, http.MethodGet, "/v1/introspection", nil)
			for _, run := range Decode[struct{ Introspection []status }](b, reply.Body).Introspection {
				if run.Error != "" {
					b.Fatal(run.Error)
				}
				if run.Finished {
					count++
				}
			}
			return count
		},
	}
}

// logInventory says what Muster keeps besides ports and properties. Debian's Ironic keeps nothing else.
func logInventory(b *testing.B, s Service, uuid string) {
	stored := Decode[struct {
		Inventory  inventory.Inventory
		PluginData struct {
			PCIDevices []any `json:"pci_devices"`
			BMC        struct {
				Health        string
				Firmware      []any
				PowerSupplies []any `json:"power_supplies"`
			}
		} `json:"plugin_data"`
	}](b, s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+uuid+"/inventory", nil).Body)
	hardware, bmc := stored.Inventory, stored.PluginData.BMC
	cabled := slices.DeleteFunc(slices.Clone(hardware.Interfaces), func(nic inventory.Interface) bool { return nic.LLDP == nil })
	b.Logf("its inventory has %d modules, %d disks, %d NICs, %d switch ports, %d GPUs, %d PCI devices, %d power supplies, %d firmware images and the health %s",
		len(hardware.Memory.Modules), len(hardware.Disks), len(hardware.Interfaces), len(cabled), len(hardware.GPUs),
		len(stored.PluginData.PCIDevices), len(bmc.PowerSupplies), len(bmc.Firmware), bmc.Health)
}
