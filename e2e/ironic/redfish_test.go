package ironic_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	. "muster/e2e/harness"
	"muster/e2e/ironic/peer"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/sim"
)

// Muster takes no part here: a client that we did not write shows that the simulator speaks real Redfish.
func TestIronicsRedfishDriverPowersAndInspectsTheSimulator(t *testing.T) {
	t.Parallel()
	ironic := Service{T: t, Baremetal: peer.StartRedfishIronic(t).URL}
	for name, c := range map[string]struct {
		options sim.Options
		index   int
	}{
		"its own BMC":  {options: sim.Options{Count: 1, OwnBMCs: true}},
		"a shared BMC": {options: sim.Options{Count: 12}, index: 11},
	} {
		t.Run(name, func(t *testing.T) {
			s := ironic.On(t)
			server := s.Simulate(c.options)[c.index]
			server.SetNeverReport(true)
			uuid := s.Enrol(server.Node())
			s.Provision(uuid, "manage", node.Manageable)
			inspectByRedfish(t, s, uuid, server)
			bootByRedfish(t, s, uuid, server)
		})
	}
}

func inspectByRedfish(t *testing.T, s Service, uuid string, server *sim.Server) {
	s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+uuid+"/states/provision", object{"target": "inspect"})
	var n node.Node
	Eventually(t, "Ironic's inspection to end", func() bool {
		n = s.Node(uuid)
		return n.LastError != "" || n.ProvisionState == node.Manageable && n.Properties["cpus"] != nil
	})
	report, err := inventory.Parse(server.Report())
	if err != nil || n.LastError != "" {
		t.Fatal(err, n.LastError)
	}
	hardware := report.Inventory
	want := map[string]string{
		"cpus":      fmt.Sprint(hardware.CPU.Count),
		"cpu_arch":  hardware.CPU.Architecture,
		"memory_mb": fmt.Sprint(hardware.Memory.PhysicalMB),
		"local_gb":  fmt.Sprint(report.RootDisk.Size>>30 - 1), // Ironic keeps one GiB back.
		"vendor":    hardware.SystemVendor.Manufacturer,
	}
	got := map[string]string{}
	for key := range want {
		got[key] = fmt.Sprint(n.Properties[key])
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(report.MACs(), slices.Sorted(maps.Keys(s.Ports(uuid)))); diff != "" {
		t.Errorf("what Ironic learned (-ramdisk +Ironic):\n%s", diff)
	}
	if writes := server.Writes(); len(writes) > 0 {
		t.Errorf("the inspection wrote %v", writes)
	}
}

func bootByRedfish(t *testing.T, s Service, uuid string, server *sim.Server) {
	for boots, target := range []node.PowerState{node.PowerOn, "rebooting"} {
		s.Metal(http.StatusNoContent, http.MethodPut, "/v1/nodes/"+uuid+"/management/boot_device", object{"boot_device": "pxe"})
		powerByRedfish(t, s, uuid, target)
		if server.Power() != node.PowerOn || server.Boots() != boots+1 {
			t.Errorf("after %q the server has %q, and %d network boots", target, server.Power(), server.Boots())
		}
	}
	powerByRedfish(t, s, uuid, node.PowerOff)
	if server.Power() != node.PowerOff || s.Node(uuid).PowerState != node.PowerOff {
		t.Errorf("the server has %q, and Ironic says %q", server.Power(), s.Node(uuid).PowerState)
	}
}

func powerByRedfish(t *testing.T, s Service, uuid string, target node.PowerState) {
	t.Helper()
	s.Metal(http.StatusAccepted, http.MethodPut, "/v1/nodes/"+uuid+"/states/power", object{"target": target})
	Eventually(t, "Ironic to switch the power, and unlock the node", func() bool {
		n := Decode[object](t, s.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/"+uuid, nil).Body)
		return n["target_power_state"] == nil && n["reservation"] == nil
	})
	if failure := s.Node(uuid).LastError; failure != "" {
		t.Fatalf("%s: %s", target, failure)
	}
}
