//go:build linux

package metal

import (
	"net/http"
	"testing"

	"muster/e2e/harness"
	"muster/internal/boot/ramdisk"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/lab"
)

// TestBootByVirtualMedia has Secure Boot on, and no DHCP server. The simulated BMC starts QEMU, which reads the ISO from Muster by ranges.
func TestBootByVirtualMedia(t *testing.T) {
	lab.OnlyInE2EBoot(t)
	for arch, c := range map[ramdisk.Arch]struct{ console, cpu string }{
		ramdisk.X86_64: {console: "ttyS0", cpu: "x86_64"},
		ramdisk.ARM64:  {console: "ttyAMA0", cpu: "aarch64"},
	} {
		t.Run(string(arch), func(t *testing.T) {
			network := lab.NewNetwork(t)
			network.Self()
			vm := network.StartMachine(1, lab.Machine{Firmware: lab.UEFI, SecureBoot: true, CD: true, ARM64: arch == ramdisk.ARM64})
			dir := t.TempDir()
			lab.BuildBootFiles(t, dir, arch)
			service := startOnNetwork(t, "boot.dir="+dir, "boot.kernel_params=quiet ipa-collect-lldp=0 console="+c.console)
			bmc := service.Simulate(sim.Options{Count: 1})[0]
			bmc.SetMachine(vm)

			service.CLI("node", "add", "vm", "--address", bmc.Node().DriverInfo["redfish_address"].(string), "--username", sim.Username, "--password", sim.Password,
				"--boot", "virtual-media", "--ramdisk-ip", "192.0.2.77/24").OK(t)
			service.CLI("inspect", "vm", "--wait").OK(t)

			service.Await("vm", run.Finished)
			reply := service.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/vm/inventory", nil)
			found := harness.Decode[struct{ Inventory inventory.Inventory }](t, reply.Body).Inventory
			if found.SystemVendor.SerialNumber != vm.Serial || found.CPU.Architecture != c.cpu || found.Boot.SecureBoot == nil || !*found.Boot.SecureBoot {
				t.Errorf("the inventory is %+v", found)
			}
			if len(found.Disks) != 1 || found.Disks[0].Serial != vm.DiskSerial {
				t.Errorf("the disks are %+v", found.Disks)
			}
			harness.Contains(t, string(reply.Body), `"192.0.2.77"`)
			if vm.IsOn() || service.Node("vm").PowerState != node.PowerOff || len(bmc.Discs()) > 0 {
				t.Errorf("the machine was left on, or with %v", bmc.Discs())
			}
			t.Log(service.CLI("timeline", "vm").OK(t))
			t.Log(service.CLI("show", "vm").OK(t))
		})
	}
}
