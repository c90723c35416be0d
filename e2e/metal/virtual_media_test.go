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
			inspectByMedia(service, vm, "--ramdisk-ip", "192.0.2.77/24")

			reply := service.Metal(http.StatusOK, http.MethodGet, "/v1/nodes/vm/inventory", nil)
			found := harness.Decode[struct{ Inventory inventory.Inventory }](t, reply.Body).Inventory
			if found.SystemVendor.SerialNumber != vm.Serial || found.CPU.Architecture != c.cpu || found.Boot.SecureBoot == nil || !*found.Boot.SecureBoot {
				t.Errorf("the inventory is %+v", found)
			}
			if len(found.Disks) != 1 || found.Disks[0].Serial != vm.DiskSerial {
				t.Errorf("the disks are %+v", found.Disks)
			}
			harness.Contains(t, string(reply.Body), `"192.0.2.77"`)
		})
	}
}

// TestBootByVirtualMediaWithOurDHCP has no setting for the ISO's URL, and no step that opens the filter.
func TestBootByVirtualMediaWithOurDHCP(t *testing.T) {
	lab.OnlyInE2EBoot(t)
	network := lab.NewNetwork(t)
	network.Self()
	vm := network.StartMachine(1, lab.Machine{Firmware: lab.UEFI, CD: true})
	dir := t.TempDir()
	lab.BuildBootFiles(t, dir, ramdisk.X86_64)
	dev := startNetbootDev(t, "boot.dir="+dir, "boot.kernel_params=quiet ipa-collect-lldp=0 console=ttyS0", "inspection.timeout="+bootTime.String())
	inspectByMedia(dev.Service, vm, "--mac", vm.MAC)
	harness.Contains(t, dev.CLI("timeline", "vm").OK(t), "inserted the ISO from http://192.0.2.1:5051", run.StepDHCPLease)
}

// inspectByMedia adds the machine as the node vm, behind a simulated Redfish BMC, and inspects it.
func inspectByMedia(service harness.Service, vm *lab.Server, flags ...string) {
	t := service.T
	t.Helper()
	bmc := service.Simulate(sim.Options{Count: 1})[0]
	bmc.SetMachine(vm)
	address := bmc.Node().DriverInfo["redfish_address"].(string)
	add := []string{"node", "add", "vm", "--address", address, "--username", sim.Username, "--password", sim.Password, "--boot", "virtual-media"}
	service.CLI(append(add, flags...)...).OK(t)
	service.CLI("inspect", "vm", "--wait").OK(t)
	service.Await("vm", run.Finished)
	if vm.IsOn() || service.Node("vm").PowerState != node.PowerOff || len(bmc.Discs()) > 0 {
		t.Errorf("the machine was left on, or with %v", bmc.Discs())
	}
}
